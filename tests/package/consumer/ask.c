#include <ktune.h>
#include <stdio.h>

int main(void) {
    ktune_client* client = ktune_open();
    ktune_query* query = ktune_prepare(client, "axpy", "n=1000", KTUNE_DEFAULT_DEVICE);
    const ktune_answer* answer = ktune_get(query);
    printf("%s %s\n", ktune_source(answer), ktune_text(answer, "tpb", "none"));
    ktune_query_free(query);
    ktune_close(client);
    return 0;
}
