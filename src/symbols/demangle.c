#include "symbols/demangle.h"

#include <demangle.h>
#include <pthread.h>
#include <setjmp.h>

enum {
    LONGEST_MANGLED = 256 << 10,
    LONGEST_READABLE = 4 << 20, /* each back-reference can double the length */
    /* libiberty keeps its whole parse on the stack. An ordinary stack has room for this length. */
    LONGEST_ON_ANY_STACK = DEMANGLE_RECURSION_LIMIT / 2,
    STACK_PER_CHARACTER = 2 << 10,
    STACK_PER_PAIR = 64, /* of a template and a reference to a template's parameter */
    LARGEST_STACK = 1 << 30,
};

typedef struct {
    const char *mangled;
    int options;
    GString *readable;
    jmp_buf too_long;
    bool is_done;
} CxxName;

static void append(const char *text, size_t size, void *context)
{
    CxxName *name = context;
    if (name->readable->len + size > LONGEST_READABLE)
        longjmp(name->too_long, 1); /* the demangler has allocated nothing */
    g_string_append_len(name->readable, text, (gssize)size);
}

static void *run_demangler(void *context)
{
    CxxName *name = context;
    if (!setjmp(name->too_long))
        name->is_done = cplus_demangle_v3_callback(name->mangled, name->options, append, name);
    return NULL;
}

/* Letters in identifiers are counted too, so this errs on the large side. */
static u64 stack_needed(const char *mangled)
{
    u64 length = 0, templates = 0, references = 0;
    for (const char *at = mangled; *at; at++, length++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return length * STACK_PER_CHARACTER + templates * references * STACK_PER_PAIR;
}

static void run_on_large_stack(CxxName *name)
{
    const u64 size = stack_needed(name->mangled);
    if (size > LARGEST_STACK)
        return;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    name->options |= DMGL_NO_RECURSE_LIMIT;
    if (pthread_create(&thread, &attributes, run_demangler, name) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static char *demangle_cxx(const char *mangled, bool with_parameters)
{
    CxxName name = {.mangled = mangled,
                    .options = with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0,
                    .readable = g_string_new(NULL)};
    const size_t length = strlen(mangled);
    if (length <= LONGEST_ON_ANY_STACK)
        run_demangler(&name);
    else if (length <= LONGEST_MANGLED)
        run_on_large_stack(&name);
    return g_string_free(name.readable, !name.is_done);
}

/* "camlStdlib__List__map_93" is "Stdlib.List.map_93", and "$2b" is "+". */
static char *demangle_ocaml(const char *mangled)
{
    GString *name = g_string_new(NULL);
    for (const char *at = mangled; *at;) {
        if (at[0] == '_' && at[1] == '_') {
            g_string_append_c(name, '.');
            at += 2;
        } else if (at[0] == '$' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            g_string_append_c(
                name, (char)(g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2])));
            at += 3;
        } else {
            g_string_append_c(name, *at++);
        }
    }
    return g_string_free(name, false);
}

char *demangle(const char *name, bool with_parameters)
{
    if (g_str_has_prefix(name, "caml") && g_ascii_isupper(name[strlen("caml")]))
        return demangle_ocaml(name + strlen("caml"));
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;
    /* Rust first, as its older names are valid C++ too. */
    return rust_demangle(name, DMGL_NO_OPTS) ?: demangle_cxx(name, with_parameters);
}
