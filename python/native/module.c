#include "native.h"

PyObject *raise_error(char *message)
{
    const int kind = errno;
    OWNED *errors = PyImport_ImportModule("perch._errors");
    OWNED *type = errors ? PyObject_CallMethod(errors, "class_for", "i", kind) : NULL;
    if (type)
        PyErr_SetString(type, message);
    free(message);
    return NULL;
}

void *handle_in(PyObject *arguments, const char *kind)
{
    PyObject *capsule = PyTuple_GetItem(arguments, 0);
    return capsule ? PyCapsule_GetPointer(capsule, kind) : NULL;
}

PyObject *value_of(const perch_field *field)
{
    switch (field->kind) {
    case PERCH_SIGNED:
        return PyLong_FromLongLong((int64_t)field->number);
    case PERCH_UNSIGNED:
        return PyLong_FromUnsignedLongLong(field->number);
    case PERCH_TEXT:
        return PyUnicode_DecodeUTF8(field->data, (Py_ssize_t)field->size, "backslashreplace");
    default:
        return PyBytes_FromStringAndSize(field->data, (Py_ssize_t)field->size);
    }
}

PyObject *fields_of(const perch_record *record)
{
    OWNED *fields = PyDict_New();
    const perch_field *field;
    for (size_t i = 0; fields && (field = perch_record_field(record, i)); i++) {
        OWNED *name =
            PyUnicode_DecodeUTF8(field->name, (Py_ssize_t)strlen(field->name), "backslashreplace");
        OWNED *value = name ? value_of(field) : NULL;
        if (!value || PyDict_SetItem(fields, name, value) != 0)
            return NULL;
    }
    return Py_XNewRef(fields);
}

#define FUNCTION(name)                     \
    {                                      \
#name, native_##name, METH_VARARGS \
    }

static PyMethodDef functions[] = {
    FUNCTION(number_name),       FUNCTION(recording_open),
    FUNCTION(recording_next),    FUNCTION(recording_columns),
    FUNCTION(recording_outcome), FUNCTION(counters_open),
    FUNCTION(counters_switch),   FUNCTION(counters_read),
    FUNCTION(stream_open),       FUNCTION(stream_next),
    FUNCTION(stream_descriptor), FUNCTION(stream_has_ended),
    FUNCTION(tracepoint_id),     {0},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "perch._native",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
