#include "method.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 2))) static char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : text;
}

static void release(jvmtiEnv *jvm, void *memory)
{
    (*jvm)->Deallocate(jvm, memory);
}

Method method_describe(jvmtiEnv *jvm, jmethodID id)
{
    Method method = {.id = id};
    jclass class = NULL;
    char *name = NULL, *signature = NULL, *file = NULL;
    (*jvm)->GetMethodName(jvm, id, &name, NULL, NULL);
    (*jvm)->GetLineNumberTable(jvm, id, &method.line_count, &method.lines);
    if ((*jvm)->GetMethodDeclaringClass(jvm, id, &class) == JVMTI_ERROR_NONE) {
        (*jvm)->GetClassSignature(jvm, class, &signature, NULL);
        (*jvm)->GetSourceFileName(jvm, class, &file);
    }

    /* A signature is like "Ljava/util/HashMap;". */
    const char *path = signature && *signature ? signature + 1 : "[unknown]",
               *slash = strrchr(path, '/');
    method.file =
        format_text("%.*s%s", file && slash ? (int)(slash + 1 - path) : 0, path, file ?: "");
    method.name = format_text("%.*s.%s", (int)strcspn(path, ";"), path, name ?: "[unknown]");
    for (char *at = method.name; at && (at = strchr(at, '/'));)
        *at = '.';

    release(jvm, name);
    release(jvm, signature);
    release(jvm, file);
    return method;
}

void method_clear(jvmtiEnv *jvm, Method *method)
{
    free(method->name);
    free(method->file);
    release(jvm, method->lines);
}

/* The bytecode index is -1 at a method's entry. The table is unsorted. */
uint32_t method_line(const Method *method, jlocation bytecode)
{
    const jvmtiLineNumberEntry *best = NULL;
    for (jint i = 0; i < method->line_count; i++) {
        const jvmtiLineNumberEntry *entry = &method->lines[i];
        if (entry->start_location <= (bytecode < 0 ? 0 : bytecode) &&
            (!best || entry->start_location > best->start_location))
            best = entry;
    }
    return best ? (uint32_t)best->line_number : 0;
}
