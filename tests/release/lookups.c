// A program of the release's time. It prints the Answer to each question of its standard input, or
// with the word `study` runs a Study and prints what the functions of ktune.h say of its winner.

#include <ktune.h>
#include <stdio.h>

static void print_name(const char* kernel, void* stream) {
    fprintf(stream, "%s\n", kernel);
}

static void run_study(ktune_client* client) {
    ktune_study* study = ktune_study_open(
        client, "{\"name\":\"from_c\",\"device\":\"bench\",\"params\":{\"tile\":[4,8,16]}}", NULL);
    for (const ktune_answer* config; (config = ktune_study_ask(study));) {
        if (ktune_int(config, "tile", 0) == 16) {
            ktune_study_reject(study, "wrong", "off by one");
        } else {
            ktune_study_tell(study, 64 / ktune_double(config, "tile", 1));
        }
    }
    printf("%s\n", ktune_text(ktune_study_close(study), "tile", "none"));
    if (ktune_study_error(study)) puts(ktune_study_error(study));
    ktune_study_free(study);

    ktune_query* query = ktune_prepare(client, "from_c", NULL, KTUNE_DEFAULT_DEVICE);
    const ktune_answer* answer = ktune_get(query);
    printf("%s %s %g\n", ktune_source(answer), ktune_param(answer, 0), ktune_time_us(answer));
    ktune_query_free(query);

    query = ktune_prepare(client, "unheard_of", "n=1", 0);
    answer = ktune_get(query);
    printf("%s %d\n", ktune_error_kind(answer), (int)ktune_int(answer, "tile", 7));
    ktune_query_free(query);
    ktune_each_kernel(client, "from_", print_name, stdout);
}

int main(int argc, char** argv) {
    (void)argv;
    ktune_client* client = ktune_open();
    if (argc > 1) run_study(client);
    for (char question[4096]; fgets(question, sizeof question, stdin);) {
        ktune_query* query = ktune_prepare_json(client, question, NULL);
        puts(ktune_json(ktune_get(query)));
        ktune_query_free(query);
    }
    ktune_close(client);
    return 0;
}
