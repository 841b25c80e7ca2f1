/* Every sample at once: a bytearray for each member, with names as codes into lists of labels. */
#include "native.h"

enum { SAMPLES_BETWEEN_SIGNALS = 1 << 14 };

#define NUMBER(name, format)                                                         \
    {                                                                                \
#name, format, offsetof(perch_record, name), sizeof((perch_record *)0)->name \
    }

static const struct {
    const char *name, *format; /* `format` is a code of the struct module */
    size_t offset, size;
} numbers[] = {
    NUMBER(time, "Q"), NUMBER(pid, "i"),     NUMBER(tid, "i"),    NUMBER(cpu, "i"),
    NUMBER(ip, "Q"),   NUMBER(address, "Q"), NUMBER(period, "Q"), NUMBER(weight, "Q"),
};

enum { EVENT, COMM, FUNCTION, BINARY, STACK, LABELLED_COUNT };
static const char *const labelled_names[LABELLED_COUNT] = {"event", "comm", "function", "binary",
                                                           "stack"};

/* The columns are the members above, the labelled ones, and the numbers asked for by name. */
enum {
    NUMBER_COUNT = sizeof numbers / sizeof *numbers,
    FIXED_COUNT = NUMBER_COUNT + LABELLED_COUNT
};

typedef struct {
    const char *name, *format;
    size_t item_size;
    PyObject *bytes;
    char *data;
    PyObject *codes_by_address, *codes_by_label;
    const void *last; /* what was labelled last */
    int32_t last_code;
} Column;

typedef struct {
    Column *columns;
    size_t column_count, count, room;
} Table;

static void table_clear(Table *table)
{
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        Py_XDECREF(column->bytes);
        Py_XDECREF(column->codes_by_address);
        Py_XDECREF(column->codes_by_label);
    }
    PyMem_Free(table->columns);
}

static Column column_at(const Reading *reading, size_t i)
{
    if (i < NUMBER_COUNT)
        return (Column){
            .name = numbers[i].name, .format = numbers[i].format, .item_size = numbers[i].size};
    if (i < FIXED_COUNT)
        return (Column){
            .name = labelled_names[i - NUMBER_COUNT], .format = "i", .item_size = sizeof(int32_t)};
    return (Column){.name = reading_number(reading, i - FIXED_COUNT),
                    .format = "Q",
                    .item_size = sizeof(uint64_t)};
}

static bool table_init(Table *table, const Reading *reading)
{
    const size_t count = FIXED_COUNT + (size_t)PyTuple_Size(reading->numbers);
    if (!(table->columns = PyMem_Malloc(count * sizeof(Column))))
        return PyErr_NoMemory();
    while (table->column_count < count) {
        Column *column = &table->columns[table->column_count];
        *column = column_at(reading, table->column_count++);
        column->last_code = -1;
        if (!(column->bytes = PyByteArray_FromStringAndSize("", 0)) ||
            !(column->codes_by_address = PyDict_New()) || !(column->codes_by_label = PyDict_New()))
            return false;
    }
    return true;
}

static bool resize(Table *table, size_t room)
{
    table->room = room;
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (PyByteArray_Resize(column->bytes, (Py_ssize_t)(room * column->item_size)) != 0)
            return false;
        column->data = PyByteArray_AsString(column->bytes);
    }
    return true;
}

/* Equal names at different addresses get one code. The reference is borrowed; NULL on failure. */
static PyObject *new_code(Column *column, PyObject *key, PyObject *label)
{
    OWNED *next = label ? PyLong_FromSsize_t(PyDict_Size(column->codes_by_label)) : NULL;
    OWNED *code =
        next ? PyObject_CallMethod(column->codes_by_label, "setdefault", "OO", label, next) : NULL;
    return code && PyDict_SetItem(column->codes_by_address, key, code) == 0 ? code : NULL;
}

/* `source` is a name or a stack. What is unknown has the code -1. */
static bool add_label(Table *table, const Reading *reading, int kind, const void *source)
{
    Column *column = &table->columns[NUMBER_COUNT + kind];
    if (source && source != column->last) {
        OWNED *key = PyLong_FromVoidPtr((void *)source);
        PyObject *code = key ? PyDict_GetItem(column->codes_by_address, key) : NULL;
        if (key && !code) {
            OWNED *label =
                kind == STACK ? reading_stack(reading, source) : PyUnicode_FromString(source);
            code = new_code(column, key, label);
        }
        if (!code)
            return false;
        column->last = source;
        column->last_code = (int32_t)PyLong_AsLong(code);
    }
    ((int32_t *)column->data)[table->count] = source ? column->last_code : -1;
    return true;
}

static bool add_sample(Table *table, const Reading *reading, const perch_record *sample,
                       bool has_stacks)
{
    if ((table->count == table->room && !resize(table, 2 * table->room + 1024)) ||
        (table->count % SAMPLES_BETWEEN_SIGNALS == 0 && PyErr_CheckSignals() != 0))
        return false;
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        memcpy(table->columns[i].data + table->count * numbers[i].size,
               (const char *)sample + numbers[i].offset, numbers[i].size);
    for (size_t i = FIXED_COUNT; i < table->column_count; i++) {
        const perch_field *number = perch_record_number(sample, table->columns[i].name);
        ((uint64_t *)table->columns[i].data)[table->count] = number ? number->number : 0;
    }
    const perch_frame *frame = perch_record_frame(sample);
    const void *sources[LABELLED_COUNT] = {sample->event, sample->comm, frame->function,
                                           frame->binary,
                                           has_stacks ? perch_record_stack(sample) : NULL};
    for (int kind = 0; kind < LABELLED_COUNT; kind++)
        if (!add_label(table, reading, kind, sources[kind]))
            return false;
    table->count++;
    return true;
}

static PyObject *list_columns(const Table *table, bool has_stacks)
{
    OWNED *list = PyList_New(0);
    for (size_t i = 0; list && i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (i == NUMBER_COUNT + STACK && !has_stacks)
            continue;
        OWNED *item =
            Py_BuildValue("ssOO", column->name, column->format, column->bytes,
                          i >= NUMBER_COUNT && i < FIXED_COUNT ? column->codes_by_label : Py_None);
        if (!item || PyList_Append(list, item) != 0)
            return NULL;
    }
    return Py_XNewRef(list);
}

PyObject *native_recording_columns(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule;
    int has_stacks;
    const Reading *reading = PyArg_ParseTuple(arguments, "Op", &capsule, &has_stacks)
                                 ? PyCapsule_GetPointer(capsule, RECORDING)
                                 : NULL;
    __attribute__((cleanup(table_clear))) Table table = {0};
    if (!reading || !table_init(&table, reading))
        return NULL;
    for (const perch_record *sample; (sample = reading_next(reading));)
        if (!add_sample(&table, reading, sample, has_stacks))
            return NULL;
    return resize(&table, table.count) ? list_columns(&table, has_stacks) : NULL;
}
