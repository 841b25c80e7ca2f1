#include "perfdata/auxtrace/synthesized.h"

const char *trace_error_text(TraceErrorCode code)
{
    static const char *const texts[TRACE_ERROR_COUNT] = {
        [TRACE_ERROR_BAD_PACKET] = "a packet could not be decoded",
        [TRACE_ERROR_NO_CODE] = "the code was not found",
        [TRACE_ERROR_MISMATCH] = "the trace does not fit the code",
        [TRACE_ERROR_OVERFLOW] = "the processor dropped packets",
        [TRACE_ERROR_LOST] = "a part of the trace is missing",
        [TRACE_ERROR_NO_CALLER] = "a return's caller is not known",
        [TRACE_ERROR_ENDLESS_LOOP] = "the code loops for ever",
    };
    return texts[code];
}

TraceErrorBody trace_error_decode(const Record *record)
{
    Cursor body = record_body(record);
    TraceErrorBody error = {.type = cursor_u32(&body)};
    error.code = cursor_u32(&body);
    error.cpu = (i32)cursor_u32(&body);
    error.pid = (i32)cursor_u32(&body);
    error.tid = (i32)cursor_u32(&body);
    error.format = cursor_u32(&body);
    error.ip = cursor_u64(&body);
    error.time = error.format ? cursor_u64(&body) : 0;
    memcpy(error.message, body.at, MIN(cursor_left(&body), sizeof error.message));
    return error;
}
