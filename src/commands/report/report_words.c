#include "commands/report/report_words.h"

G_GNUC_PRINTF(2, 3) static void add_word(GStrvBuilder *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(words, word);
}

static void add_command(GStrvBuilder *words, const GuestOptions *guests, const MemoryMode *memory)
{
    if (guests) {
        add_word(words, "kvm");
        add_word(words, "--%shost", guests->hides_host ? "no-" : "");
        add_word(words, "--%sguest", guests->hides_guests ? "no-" : "");
        if (guests->naming.kallsyms)
            add_word(words, "--guestkallsyms=%s", guests->naming.kallsyms);
        if (guests->naming.mount)
            add_word(words, "--guestmount=%s", guests->naming.mount);
        if (guests->naming.shares_code)
            add_word(words, "--guest-code");
    }
    if (memory->is_on)
        add_word(words, "mem");
    add_word(words, "report");
    if (memory->operations == SOURCE_READS || memory->operations == SOURCE_WRITES)
        add_word(words, "--type=%s", memory->operations == SOURCE_READS ? "load" : "store");
}

GStrv report_words(const Invocation *invocation, const Session *session,
                   const ReportOptions *report)
{
    const SessionOptions *options = &session->options;
    const NamingOptions *naming = &options->naming;
    g_autofree char *flat =
        naming->is_symfs_flat ? g_strconcat(naming->symfs, ",flat", NULL) : NULL;
    const char *const texts[][2] = {{"input", reader_path(session->reader)},
                                    {"symfs", flat ?: naming->symfs},
                                    {"switch-on", options->event_switch.on},
                                    {"switch-off", options->event_switch.off},
                                    {"kallsyms", naming->kallsyms},
                                    {"vmlinux", naming->vmlinux},
                                    {"itrace", options->itrace}};
    const struct {
        const char *name;
        bool is_set;
    } flags[] = {
        {"force", naming->force},
        {"ignore-vmlinux", naming->ignore_vmlinux},
        {"no-itrace", options->skips_traces},
        {"no-demangle", !naming->demangle},
        {"demangle-kernel", naming->demangle_kernel == CHOICE_YES},
        {"no-demangle-kernel", naming->demangle_kernel == CHOICE_NO},
        {"show-on-off-events", options->event_switch.shows_own},
        {"stitch-lbr", options->stitches_lbr},
        {"disable-order", options->disables_order},
        {"no-inline", !report->inlines},
        {"guess-previous", options->guesses_previous},
        {"no-hybrid-merge", report->hybrid_merge == CHOICE_NO},
        {"no-branch-stack", header_sample_type(session->header) & PERF_SAMPLE_BRANCH_STACK},
        {"children", report->memory.is_on},
    };
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_command(words, invocation->guests, &report->memory);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i][1])
            add_word(words, "--%s=%s", texts[i][0], texts[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].is_set)
            add_word(words, "--%s", flags[i].name);
    if (options->max_stack)
        add_word(words, "--max-stack=%" PRIu64, options->max_stack);
    return g_strv_builder_end(words);
}
