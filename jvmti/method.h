/* What the JVM says of a method. */
#pragma once

#include <jvmti.h>
#include <stdint.h>

typedef struct {
    jmethodID id;
    char *name; /* "java.util.HashMap.get" */
    char *file; /* "java/util/HashMap.java"; empty if the class does not say */
    jvmtiLineNumberEntry *lines;
    jint line_count;
} Method;

/* Its strings are NULL if memory ran out. */
Method method_describe(jvmtiEnv *jvm, jmethodID id);
void method_clear(jvmtiEnv *jvm, Method *method);

/* 0 if it is unknown. */
uint32_t method_line(const Method *method, jlocation bytecode);
