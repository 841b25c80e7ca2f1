/* A JVMTI agent that writes the JVM's compiled code to a jitdump file. See docs/jit.md. */
#include "dump.h"
#include "lines.h"
#include "method.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Set while the JVM replays code compiled before the agent attached, which has only sparse line
 * data. */
static _Thread_local bool is_replaying;

static Dump *dump_of(jvmtiEnv *jvm)
{
    void *dump = NULL;
    (*jvm)->GetEnvironmentLocalStorage(jvm, &dump);
    return dump;
}

static void JNICALL on_compiled_method(jvmtiEnv *jvm, jmethodID id, jint code_size,
                                       const void *code, __attribute__((unused)) jint map_length,
                                       __attribute__((unused)) const jvmtiAddrLocationMap *map,
                                       const void *compile_info)
{
    char *lines = NULL;
    size_t lines_size = 0;
    FILE *out = open_memstream(&lines, &lines_size);
    if (out) {
        lines_put(out, jvm, code, compile_info, is_replaying);
        fclose(out);
    }
    Method method = method_describe(jvm, id);
    dump_add(dump_of(jvm), method.name ?: "[unknown]", code, (size_t)code_size, lines, lines_size);
    method_clear(jvm, &method);
    free(lines);
}

/* The interpreter, and stubs. */
static void JNICALL on_dynamic_code(jvmtiEnv *jvm, const char *name, const void *code,
                                    jint code_size)
{
    dump_add(dump_of(jvm), name, code, (size_t)code_size, NULL, 0);
}

static jvmtiEnv *start(JavaVM *machine, const char *options)
{
    const char *folder = options && *options ? options : getenv("JITDUMPDIR") ?: "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/jit-%d.dump", folder, getpid());
    Dump *dump = malloc(sizeof *dump); /* for as long as the process lives */
    if (!dump || !dump_open(dump, path)) {
        fprintf(stderr,
                "perch-jvmti: cannot make and map %s: %s (name a folder that is not mounted "
                "noexec, as in -agentpath:libperch-jvmti.so=FOLDER)\n",
                path, strerror(errno));
        free(dump);
        return NULL;
    }

    jvmtiEnv *jvm;
    const jvmtiCapabilities wanted = {.can_generate_compiled_method_load_events = 1,
                                      .can_get_source_file_name = 1,
                                      .can_get_line_numbers = 1};
    const jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = on_compiled_method,
                                           .DynamicCodeGenerated = on_dynamic_code};
    if ((*machine)->GetEnv(machine, (void **)&jvm, JVMTI_VERSION_1_0) == JNI_OK &&
        !(*jvm)->SetEnvironmentLocalStorage(jvm, dump) && !(*jvm)->AddCapabilities(jvm, &wanted) &&
        !(*jvm)->SetEventCallbacks(jvm, &callbacks, sizeof callbacks) &&
        !(*jvm)->SetEventNotificationMode(jvm, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                          NULL) &&
        !(*jvm)->SetEventNotificationMode(jvm, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                          NULL))
        return jvm;
    fputs("perch-jvmti: this JVM does not tell agents of the code that it compiles\n", stderr);
    free(dump);
    return NULL;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *machine, char *options,
                                    __attribute__((unused)) void *reserved)
{
    return start(machine, options) ? JNI_OK : JNI_ERR;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *machine, char *options,
                                      __attribute__((unused)) void *reserved)
{
    jvmtiEnv *jvm = start(machine, options);
    is_replaying = true;
    const bool has_listed = jvm &&
                            !(*jvm)->GenerateEvents(jvm, JVMTI_EVENT_DYNAMIC_CODE_GENERATED) &&
                            !(*jvm)->GenerateEvents(jvm, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    is_replaying = false;
    return has_listed ? JNI_OK : JNI_ERR;
}
