/* perch._native: libperch's functions, with capsules for its handles. perch/_native.pyi has their
 * types. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <perch.h>

#define RECORDING "perch.recording"

typedef PyObject *Function(PyObject *module, PyObject *arguments);

Function native_recording_open, native_recording_next, native_recording_columns,
    native_recording_outcome;
Function native_counters_open, native_counters_switch, native_counters_read;
Function native_stream_open, native_stream_next, native_stream_descriptor, native_stream_has_ended,
    native_tracepoint_id;

/* Raises perch.Error, and frees the message. It is NULL. */
PyObject *raise_error(PyObject *module, char *message);

/* What is in the capsule that is the first argument; NULL, with an exception, on failure. */
void *handle_in(PyObject *arguments, const char *kind);

/* A dict, by name. */
PyObject *fields_of(const perch_record *record);

/* A recording, and the objects made for its frames and stacks, by address. */
typedef struct {
    perch_recording *recording;
    PyObject *frame_type, *made;
    bool may_wait;
} Reading;

const perch_record *reading_next(const Reading *reading);

/* A new reference to a tuple of frames. */
PyObject *reading_stack(const Reading *reading, const perch_stack *stack);

static inline void release(PyObject **object)
{
    Py_XDECREF(*object);
}

#define OWNED __attribute__((cleanup(release))) PyObject
