/* Each pass over a recording has its own handle, so other threads may run while it reads. */
#include "native.h"

#include <sys/stat.h>

static void reading_free(Reading *reading)
{
    perch_recording_close(reading->recording);
    Py_XDECREF(reading->frame_type);
    Py_XDECREF(reading->made);
    Py_XDECREF(reading->numbers);
    PyMem_Free(reading);
}

static void destroy(PyObject *capsule)
{
    reading_free(PyCapsule_GetPointer(capsule, RECORDING));
}

PyObject *native_recording_open(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    int forces, has_lines;
    PyObject *frame_type, *numbers;
    if (!PyArg_ParseTuple(arguments, "yppOO!", &path, &forces, &has_lines, &frame_type,
                          &PyTuple_Type, &numbers))
        return NULL;
    Reading *reading = PyMem_Malloc(sizeof *reading);
    if (!reading)
        return PyErr_NoMemory();
    char *error;
    struct stat status;
    PyThreadState *thread = PyEval_SaveThread();
    perch_recording *recording = perch_recording_open(
        path, (forces ? PERCH_FORCE : 0) | (has_lines ? PERCH_LINES : 0), &error);
    PyEval_RestoreThread(thread);
    *reading =
        (Reading){.recording = recording,
                  .frame_type = Py_NewRef(frame_type),
                  .made = PyDict_New(),
                  .numbers = Py_NewRef(numbers),
                  .may_wait = recording && (stat(path, &status) != 0 || S_ISFIFO(status.st_mode))};
    PyObject *capsule = !recording      ? raise_error(error)
                        : reading->made ? PyCapsule_New(reading, RECORDING, destroy)
                                        : NULL;
    if (!capsule)
        reading_free(reading);
    return capsule;
}

typedef PyObject *Maker(const Reading *reading, const void *source);

static PyObject *made_once(const Reading *reading, const void *source, Maker *make)
{
    OWNED *key = PyLong_FromVoidPtr((void *)source);
    PyObject *known = key ? PyDict_GetItem(reading->made, key) : NULL;
    if (known || !key)
        return Py_XNewRef(known);
    OWNED *made = make(reading, source);
    return made && PyDict_SetItem(reading->made, key, made) == 0 ? Py_NewRef(made) : NULL;
}

static PyObject *make_frame(const Reading *reading, const void *source)
{
    const perch_frame *frame = source;
    return PyObject_CallFunction(reading->frame_type, "zsKzIO", frame->function, frame->binary,
                                 (unsigned long long)frame->offset, frame->file, frame->line,
                                 frame->is_inlined ? Py_True : Py_False);
}

static PyObject *make_stack(const Reading *reading, const void *source)
{
    const perch_stack *stack = source;
    OWNED *frames = PyTuple_New((Py_ssize_t)stack->depth);
    for (size_t i = 0; frames && i < stack->depth; i++) {
        PyObject *frame = made_once(reading, stack->frames[i], make_frame);
        if (!frame || PyTuple_SetItem(frames, (Py_ssize_t)i, frame) != 0)
            return NULL;
    }
    return Py_XNewRef(frames);
}

PyObject *reading_stack(const Reading *reading, const perch_stack *stack)
{
    return made_once(reading, stack, make_stack);
}

/* Taking the GIL back from a busy thread costs milliseconds, so it is released only for a pipe. */
const perch_record *reading_next(const Reading *reading)
{
    PyThreadState *thread = reading->may_wait ? PyEval_SaveThread() : NULL;
    const perch_record *sample = perch_recording_next(reading->recording);
    if (thread)
        PyEval_RestoreThread(thread);
    return sample;
}

static PyObject *numbers_of(const Reading *reading, const perch_record *sample)
{
    OWNED *numbers = PyDict_New();
    for (size_t i = 0; numbers && i < (size_t)PyTuple_Size(reading->numbers); i++) {
        const perch_field *number = perch_record_number(sample, reading_number(reading, i));
        OWNED *value = number ? value_of(number) : NULL;
        if (number && (!value || PyDict_SetItemString(numbers, number->name, value) != 0))
            return NULL;
    }
    return Py_XNewRef(numbers);
}

PyObject *native_recording_next(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const Reading *reading = handle_in(arguments, RECORDING);
    if (!reading)
        return NULL;
    const perch_record *sample = reading_next(reading);
    if (!sample)
        Py_RETURN_NONE;
    const perch_stack *stack = perch_record_stack(sample);
    OWNED *frame = made_once(reading, perch_record_frame(sample), make_frame);
    OWNED *frames = frame ? reading_stack(reading, stack) : NULL;
    OWNED *fields = frames ? fields_of(sample) : NULL;
    OWNED *numbers = fields ? numbers_of(reading, sample) : NULL;
    return numbers ? Py_BuildValue("sziiiKKKKKOOOOO", sample->event, sample->comm, sample->pid,
                                   sample->tid, sample->cpu, sample->time, sample->ip,
                                   sample->address, sample->period, sample->weight, frame, frames,
                                   stack->is_cut ? Py_True : Py_False, fields, numbers)
                   : NULL;
}

PyObject *native_recording_outcome(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const Reading *reading = handle_in(arguments, RECORDING);
    return reading ? Py_BuildValue("Kz", perch_recording_lost(reading->recording),
                                   perch_recording_damage(reading->recording))
                   : NULL;
}

PyObject *native_number_name(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_ssize_t index;
    return PyArg_ParseTuple(arguments, "n", &index)
               ? Py_BuildValue("z", perch_number_name((size_t)index))
               : NULL;
}
