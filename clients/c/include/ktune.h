// libktune: asks for the tuned launch parameters of a kernel.
//
//     ktune_client* client = ktune_open();
//     ktune_query* query = ktune_prepare(client, "reduce", "n=1000000", KTUNE_DEFAULT_DEVICE);
//     int64_t tpb = ktune_int(ktune_get(query), "tpb", 128);
//
// A look-up needs no error handling. When the daemon is absent, stopped or hung, the Answer comes
// from its snapshot, or else has no params, so that each takes the caller's fallback. Every
// function accepts a null handle, which only a lack of memory produces.
//
// Clients, queries and Answers may be shared by threads, and used on both sides of a fork. The
// library never throws, prints, raises a signal, or starts a thread or a process.
//
// ktune_open reads these variables:
//   KTUNE_HOME, KTUNE_SOCKET  where the daemon is, if not in the usual places
//   KTUNE_SNAPSHOT            a snapshot or a bundle to answer from, in place of any daemon
//   KTUNE_TIMEOUT_MS          how long a look-up waits for a daemon; 100 by default
//   KTUNE_DEBUG=1             explains each new Answer on stderr
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct ktune_client ktune_client;
typedef struct ktune_query ktune_query;
typedef struct ktune_answer ktune_answer;
typedef struct ktune_study ktune_study;

/// What a `cl_device_id` points to.
struct _cl_device_id;

/// The first GPU of the Spec's language, else its first device; for a Study, its only device.
#define KTUNE_DEFAULT_DEVICE (-1)

/// The library's version, such as "0.1.0".
const char* ktune_version(void);

/// Connects only when first asked. Its queries stay valid after it is closed.
ktune_client* ktune_open(void);
void ktune_close(ktune_client* client);

/// A client that answers from a file of `ktune export --format bundle` alone, and asks no daemon.
/// The content is read or copied now.
ktune_client* ktune_open_bundle(const char* path);
ktune_client* ktune_open_bundle_memory(const void* content, size_t size);

/// Why the client's bundle or KTUNE_SNAPSHOT cannot be used, or null. Its look-ups then leave each
/// param to the caller.
const char* ktune_client_error(const ktune_client* client);

/// 1 if it answers from a bundle or KTUNE_SNAPSHOT, so that its Answers never change; else 0.
int ktune_is_frozen(const ktune_client* client);

/// `kernel` names a built-in, a registered Spec or a Study. `problem` is as on the command line
/// ("n=2^20 dtype=float"), or null for the defaults. `device` is a row of `ktune devices`.
ktune_query* ktune_prepare(ktune_client* client, const char* kernel, const char* problem,
                           int device);

/// The same for the application's own `cl_device_id`, which is read now and not kept.
ktune_query* ktune_prepare_cl(ktune_client* client, const char* kernel, const char* problem,
                              struct _cl_device_id* device);

/// The same for the application's own CUDA device: a `CUdevice`, or the number that `cudaGetDevice`
/// gives. KTUNE_DEFAULT_DEVICE is that of the current context, or else the first. It is read now,
/// through the driver that the application has loaded, so CUDA must have been used before.
ktune_query* ktune_prepare_cuda(ktune_client* client, const char* kernel, const char* problem,
                                int device);

/// `params` is a JSON object as the protocol's `get` takes it, so it may give a `spec` id or a
/// Study's label. A `device` that is not null replaces the one in it.
ktune_query* ktune_prepare_json(ktune_client* client, const char* params,
                                struct _cl_device_id* device);

/// Frees the query with all its Answers.
void ktune_query_free(ktune_query* query);

/// The present Answer. Asks the daemon the first time, and again only when the daemon has signalled
/// a change, so it fits in a hot loop. The Answer never changes, and lives as long as the query; a
/// different Answer has a different address.
const ktune_answer* ktune_get(ktune_query* query);

/// A param of the Answer's Config, or `fallback` if it has none of that name and type. Booleans
/// are 1 or 0, and every param has a text.
int64_t ktune_int(const ktune_answer* answer, const char* param, int64_t fallback);
double ktune_double(const ktune_answer* answer, const char* param, double fallback);
const char* ktune_text(const ktune_answer* answer, const char* param, const char* fallback);

/// The name of the Config's param number `index`, or null past the last.
const char* ktune_param(const ktune_answer* answer, size_t index);

/// "pinned", "tuned", "stale", "nearest" or "default".
const char* ktune_source(const ktune_answer* answer);

/// The time measured for the Problem that the Config was tuned for, or 0.
double ktune_time_us(const ktune_answer* answer);

/// The whole Answer, as the protocol gives it.
const char* ktune_json(const ktune_answer* answer);

/// Why the Config may not do what you expect, as when a pin is known to fail; or null.
const char* ktune_warning(const ktune_answer* answer);

/// Why the Answer has no params (an unknown kernel, no daemon, ..), or null if nothing failed.
const char* ktune_error(const ktune_answer* answer);

/// The protocol's kind of that error, or "unavailable" if no daemon answered; else null.
const char* ktune_error_kind(const ktune_answer* answer);

/// Calls `visit` with each name that begins with `prefix` and that a look-up may know.
void ktune_each_kernel(ktune_client* client, const char* prefix,
                       void (*visit)(const char* kernel, void* context), void* context);

/// For clients that launch Plans: runs the method "source" or "plan" in this process, on a Spec of
/// the client's bundle or on a file, and gives a reply as docs/protocol.md describes.
char* ktune_call(ktune_client* client, const char* method, const char* params);
void ktune_reply_free(char* reply);

/// Opens a Study: a tuning whose Trials the caller runs and times. `params` is a JSON object as the
/// protocol's `study.open` takes it, and a `device` that is not null replaces the one in it. A
/// Study needs a daemon, and gives one that has answered at all 30 s for each step. It belongs to
/// one thread.
ktune_study* ktune_study_open(ktune_client* client, const char* params,
                              struct _cl_device_id* device);

/// The next Config to try, which lives until the Study is freed. Null when the Study is done or
/// has failed.
const ktune_answer* ktune_study_ask(ktune_study* study);

/// Reports the time of the Config asked for last, once the caller has checked its result.
void ktune_study_tell(ktune_study* study, double time_us);

/// Reports that it failed. `status` is "wrong", "build_failed", "launch_failed", "crashed" or
/// "timeout", and `evidence` may be null.
void ktune_study_reject(ktune_study* study, const char* status, const char* evidence);

/// Ends the Study, and gives its Answer, which lives until the Study is freed.
const ktune_answer* ktune_study_close(ktune_study* study);

/// The first failure of the calls above, after which they do nothing; or null.
const char* ktune_study_error(const ktune_study* study);

/// The Trials that were reported are kept, whether or not the Study was closed.
void ktune_study_free(ktune_study* study);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
