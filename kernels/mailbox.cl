// Hands a value of `dtype` from one group to a later one of the same launch. It needs groups to
// start in order and to run while others wait, as NVIDIA's do.
//
// Scratch starts with any content, and clearing it would take a launch. So a full Mailbox holds the
// value's bits twice, once under a mark, which other content does by a chance of 2^-64. Whatever is
// posted must be collected exactly once, which leaves the Mailbox empty for the next run. Its 16
// bytes are written at once, so no fence is needed.

typedef ulong2 Mailbox;

#define POSTMARK 0x5D3B91C47E60A2F9UL

typedef union {
    ulong bits;
    dtype value;
} Letter;

void post(volatile global Mailbox* box, dtype value) {
    Letter letter = {0};
    letter.value = value;
    *box = (Mailbox)(letter.bits, letter.bits ^ POSTMARK);
}

dtype collect(volatile global Mailbox* box) {
    Mailbox found;
    do {
        found = *box;
    } while ((found.x ^ found.y) != POSTMARK);
    *box = (Mailbox)0;
    const Letter letter = {found.x};
    return letter.value;
}
