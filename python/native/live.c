/* Counters and streams. Nothing here blocks, so the GIL stays held and guards each handle. */
#include "native.h"

#include <linux/perf_event.h>

#define COUNTERS "perch.counters"
#define STREAM "perch.stream"

static void destroy_counters(PyObject *capsule)
{
    perch_counters_close(PyCapsule_GetPointer(capsule, COUNTERS));
}

PyObject *native_counters_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *events;
    char *error;
    if (!PyArg_ParseTuple(arguments, "s", &events))
        return NULL;
    perch_counters *counters = perch_counters_open(events, &error);
    PyObject *capsule =
        counters ? PyCapsule_New(counters, COUNTERS, destroy_counters) : raise_error(error);
    if (!capsule)
        perch_counters_close(counters);
    return capsule;
}

PyObject *native_counters_switch(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule;
    int starts;
    perch_counters *counters = PyArg_ParseTuple(arguments, "Op", &capsule, &starts)
                                   ? handle_in(arguments, COUNTERS)
                                   : NULL;
    if (!counters)
        return NULL;
    (starts ? perch_counters_start : perch_counters_stop)(counters);
    Py_RETURN_NONE;
}

PyObject *native_counters_read(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule;
    Py_ssize_t index;
    perch_counters *counters =
        PyArg_ParseTuple(arguments, "On", &capsule, &index) ? handle_in(arguments, COUNTERS) : NULL;
    if (!counters)
        return NULL;
    const perch_count *count = perch_counters_read(counters, (size_t)index);
    if (!count)
        Py_RETURN_NONE;
    return Py_BuildValue("sKKKO", count->event, count->value, count->enabled, count->running,
                         count->is_user_only ? Py_True : Py_False);
}

static void destroy_stream(PyObject *capsule)
{
    perch_stream_close(PyCapsule_GetPointer(capsule, STREAM));
}

PyObject *native_stream_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *given, *tids, *cpus;
    Py_ssize_t size, tids_size, cpus_size;
    if (!PyArg_ParseTuple(arguments, "y#y#y#", &given, &size, &tids, &tids_size, &cpus, &cpus_size))
        return NULL;
    struct perf_event_attr attr = {0};
    memcpy(&attr, given, Py_MIN((size_t)size, sizeof attr));
    attr.size = sizeof attr;
    char *error;
    perch_stream *stream =
        perch_stream_open_attr(&attr, (const int *)tids, (size_t)tids_size / sizeof(int),
                               (const int *)cpus, (size_t)cpus_size / sizeof(int), &error);
    PyObject *capsule = stream ? PyCapsule_New(stream, STREAM, destroy_stream) : raise_error(error);
    if (!capsule)
        perch_stream_close(stream);
    return capsule;
}

PyObject *native_stream_next(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    perch_stream *stream = handle_in(arguments, STREAM);
    if (!stream)
        return NULL;
    const perch_record *record = perch_stream_next(stream, 0);
    if (!record)
        Py_RETURN_NONE;
    OWNED *fields = fields_of(record);
    return fields ? Py_BuildValue("IIiiiKKKKKO", record->type, record->misc, record->pid,
                                  record->tid, record->cpu, record->time, record->ip,
                                  record->address, record->period, record->id, fields)
                  : NULL;
}

PyObject *native_stream_descriptor(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const perch_stream *stream = handle_in(arguments, STREAM);
    return stream ? PyLong_FromLong(perch_stream_descriptor(stream)) : NULL;
}

PyObject *native_stream_has_ended(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const perch_stream *stream = handle_in(arguments, STREAM);
    return stream ? PyBool_FromLong(perch_stream_has_ended(stream)) : NULL;
}

PyObject *native_tracepoint_id(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    return PyArg_ParseTuple(arguments, "s", &name)
               ? PyLong_FromLongLong(perch_tracepoint_id(name, NULL))
               : NULL;
}
