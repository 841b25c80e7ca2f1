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
    native_recording_outcome, native_number_name;
Function native_counters_open, native_counters_switch, native_counters_read;
Function native_stream_open, native_stream_next, native_stream_descriptor, native_stream_has_ended,
    native_tracepoint_id;

/* Raises the perch.Error of the kind in errno, frees the message, and returns NULL. */
PyObject *raise_error(char *message);

/* The handle in the first argument, which is a capsule; NULL, with an exception, on failure. */
void *handle_in(PyObject *arguments, const char *kind);

PyObject *value_of(const perch_field *field);
/* A dict of the record's fields, by name. */
PyObject *fields_of(const perch_record *record);

/* A recording, and the objects made for its frames and stacks, by address. */
typedef struct {
    perch_recording *recording;
    PyObject *frame_type, *made;
    PyObject *numbers; /* a tuple of the names that were asked for */
    bool may_wait;
} Reading;

/* The name of one of the reading's numbers. */
static inline const char *reading_number(const Reading *reading, size_t index)
{
    return PyUnicode_AsUTF8AndSize(PyTuple_GetItem(reading->numbers, (Py_ssize_t)index), NULL);
}

const perch_record *reading_next(const Reading *reading);

/* A new reference to a tuple of frames. */
PyObject *reading_stack(const Reading *reading, const perch_stack *stack);

static inline void release(PyObject **object)
{
    Py_XDECREF(*object);
}

#define OWNED __attribute__((cleanup(release))) PyObject
