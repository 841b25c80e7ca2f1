/* What the messages of every language are made from. */
#pragma once

#include "engine/worker.h"

/* The descriptor on which an interpreter may send a line with the letters of --itrace. */
enum { REPLY_FD = 5 };

/* How much a script is told of frames. */
typedef struct {
    Choice inlines; /* if it is unset, inlined calls are frames for events that copy the stack */
    bool has_code;  /* each frame's source line and instruction */
} FrameDetail;

/* A frame is described once, and samples refer to its key. */
typedef struct {
    u64 key;
    const char *binary; /* NULL if unknown */
    BuildId build_id;
    u64 start, size, offset; /* the function's, and the frame's in it */
    int binding;             /* an STB_ constant, or -1 */
    GPtrArray *functions;    /* names, innermost first; NULL if unknown */
    const Scope *line;       /* NULL unless `has_code` */
    Bytes instruction;
} ScriptFrame;

typedef struct {
    const Location *location;
    u64 key;
} SentFrame;

typedef struct {
    TraceField pid, flags, preempt_count, lock_depth;
} CommonFields;

typedef struct ScriptWriter ScriptWriter;

/* The form of messages that one language reads quickly. Samples and other records go to the
 * worker's `out`. */
typedef struct {
    /* Describes the events, and says that the script can start. */
    void (*write_opening)(const Session *session, GString *out);
    /* Says that REPLY_FD is open; NULL if the language does not reply. */
    void (*write_reply_offer)(GString *out);
    void (*write_events)(const Session *session, GString *out);
    void (*write_frame)(const ScriptFrame *frame, GString *out);
    void (*write_sample)(ScriptWriter *writer, Worker *worker, u64 frame_key);
    void (*write_other)(Worker *worker); /* may be NULL */
    /* Makes one batch of the messages. */
    void (*enclose)(GString *messages);
} ScriptEncoding;

/* Each worker has one. New frames are sent before the samples that use them. */
struct ScriptWriter {
    const ScriptEncoding *encoding;
    FrameDetail detail;
    const GArray *common;     /* CommonFields, by event */
    const GPtrArray *numbers; /* Field: those that are not among a sample's leading ones */
    GString *frames_out, *scratch;
    InternTable *frames, *comms;
    Arena arena;
    Frame stack[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
    u64 chain[STACK_CAPACITY][2]; /* an address and a frame's key */
};

const SentFrame *script_writer_frame(ScriptWriter *writer, const Worker *worker, Frame frame,
                                     bool inlines);
/* Fills `chain` from the current sample, and returns its depth. */
u32 script_writer_chain(ScriptWriter *writer, Worker *worker);

/* The tracepoint whose fields the current sample holds, or NULL. */
const Tracepoint *script_sample_tracepoint(const Worker *worker);
/* Whether an array is text. As in perf, bytes that are printable up to a final NUL are. */
bool script_field_is_text(const TraceField *field, Bytes raw);
