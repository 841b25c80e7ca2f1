#include "base/error.h"
#include "cli/shared_options/input.h"
#include "profile/binaries/build_ids.h"
#include "symbols/elf/elf_file.h"
#include "system/host.h"
#include "ui/recording/build_list_text.h"

typedef struct {
    InputSettings input;
    bool only_hit, shows_kernel;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'H', "with-hits", NULL, "only the binaries that samples fell in", AT(only_hit), option_flag},
    {'k', "kernel", NULL, "show the running kernel's build id", AT(shows_kernel), option_flag},
    OPTIONS_END,
};

static bool show_one(Invocation *invocation, BuildId id, const char *owner, GError **error)
{
    if (!id.size)
        return fail(error, ERROR_INVALID, "%s has no build id", owner);
    g_autoptr(GString) text = g_string_new(build_id_text(&id).hex);
    return terminal_write(&invocation->terminal, g_string_append_c(text, '\n'));
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input.session.naming.ignores_jit_dumps = true};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_allows_only(invocation, "kernel", "", error))
        return false;
    if (settings.shows_kernel)
        return show_one(invocation, host_kernel_build_id(), "the running kernel", error);
    const char *path = settings.input.session.path;
    g_autoptr(ElfFile) binary = path ? elf_file_open(path) : NULL;
    if (binary)
        return show_one(invocation, binary->build_id, path, error);

    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    g_autoptr(GArray) entries = build_ids_list(session, settings.only_hit);
    g_autoptr(GString) text = g_string_new(NULL);
    build_ids_text_write(entries, 2 * BUILD_ID_MAX, text);
    terminal_write(&invocation->terminal, text);
    return input_finish(invocation, &settings.input, session);
}

const Command command_buildid_list = {
    .name = "buildid-list",
    .summary = "List the build ids of a recording's binaries, or of an ELF file",
    .options = options,
    .run = run,
};
