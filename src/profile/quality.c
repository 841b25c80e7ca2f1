#include "profile/quality.h"

static void add(InternTable *problems, QualityProblem problem)
{
    const u64 key[] = {(uintptr_t)problem.binary,
                       problem.kind | problem.cut << 8 | problem.certainty << 16,
                       problem.wakeup | problem.lacks_frame_pointers << 8};
    QualityProblem *known = intern(problems, key, sizeof key);
    problem.event = known->event ?: problem.event;
    problem.samples += known->samples;
    problem.period += known->period;
    *known = problem;
}

static const Binary *last_binary(const Tally *tally)
{
    const DistinctFrame *last = tally->distinct;
    for (const FrameNode *node = tally->frames; node; node = node->caller)
        last = node->frame.binary == CUT_MARK ? last : node->distinct;
    return last->location->binary;
}

/* The frame just before the stack's first gap, or NULL. */
static const FrameNode *frame_before_gap(const Tally *tally)
{
    for (const FrameNode *node = tally->frames; node && node->has_gap && node->depth > 2;
         node = node->caller)
        if (frame_is_gap(node->caller->frame))
            return node;
    return NULL;
}

void quality_problems_add(InternTable *problems, const Profile *profile, const Tally *tally,
                          bool has_names)
{
    const Event *event =
        event_sampler(profile->session->header->events, profile_event(profile, tally));
    const Place *own = profile_place(profile, tally->place);
    const CutReason cut = tally->cut;
    QualityProblem problem = {.event = event, .samples = tally->samples, .period = tally->period};
    const Wakeup wakeup = event_wait_kind(event) ? tally->context->wakeup : WAKEUP_KNOWN;
    if (wakeup == WAKEUP_ESTIMATED || wakeup == WAKEUP_UNKNOWN)
        add(problems, (QualityProblem){.kind = PROBLEM_WAKEUP,
                                       .event = event,
                                       .samples = tally->samples,
                                       .period = tally->period,
                                       .wakeup = wakeup});
    if (event_wait_kind(event) && !own->frame.binary && !own->frame.offset) {
        problem.kind = PROBLEM_STACKLESS;
        problem.wakeup = wakeup == WAKEUP_AT_BIRTH ? wakeup : WAKEUP_KNOWN;
        add(problems, problem);
        return;
    }
    if (tally->named_access && tally->named_access->access->certainty > ADDRESS_NONE)
        add(problems, (QualityProblem){.kind = PROBLEM_ADDRESSLESS,
                                       .certainty = tally->named_access->access->certainty,
                                       .event = event,
                                       .samples = tally->samples,
                                       .period = tally->period});
    if (has_names && !own->scope.symbol) {
        problem.binary = own->location->binary;
        add(problems, problem);
    }
    if (tally->broken_in && cut != CUT_BY_DEPTH) {
        problem.kind = cut ? PROBLEM_CUT : PROBLEM_GAP;
        problem.binary = tally->broken_in;
        problem.lacks_frame_pointers = true;
        add(problems, problem);
        return;
    }
    const FrameNode *before_gap = frame_before_gap(tally);
    if (before_gap) {
        const bool is_of_skid = before_gap == tally->frames && event->attr.flags & ATTR_PRECISE;
        problem.kind = PROBLEM_GAP;
        problem.binary =
            is_of_skid ? NULL : catalog_binary(profile->session->catalog, before_gap->frame.binary);
        add(problems, problem);
    }
    if (cut) {
        const bool is_of_binary =
            cut == CUT_WITHOUT_RULES || cut == CUT_WITHOUT_FILE || cut == CUT_BY_BAD_STEP;
        problem.kind = PROBLEM_CUT;
        problem.cut = cut;
        problem.binary = is_of_binary ? last_binary(tally) : NULL;
        add(problems, problem);
    }
}

static int compare_largest_first(const void *a, const void *b)
{
    return COMPARE(((const QualityProblem *)b)->period, ((const QualityProblem *)a)->period);
}

GArray *quality_problems_finish(InternTable *problems)
{
    GArray *list = ARRAY_OF(QualityProblem);
    FOR_EACH_POINTER(QualityProblem, problem, intern_values(problems))
        g_array_append_vals(list, problem, 1);
    g_array_sort(list, compare_largest_first);
    intern_table_free(problems);
    return list;
}

static char *why_copy_fell_short(const Attr *attr)
{
    if (attr->sample_stack_user >= LARGEST_STACK_COPY)
        return g_strdup(
            "the stack copy is too small, and as large as the kernel allows (build with "
            "-fno-omit-frame-pointer, and record with -g)");
    return g_strdup_printf(
        "the stack copy of %u bytes is too small (record with --call-graph %s,%d)",
        attr->sample_stack_user, attr_was_unwound(attr) ? "live" : "dwarf", LARGEST_STACK_COPY);
}

static const char *why_step_failed(const QualityProblem *problem)
{
    const Attr *attr = &problem->event->attr;
    if (binary_is_file(problem->binary) && binary_go_table(problem->binary))
        return attr_was_unwound(attr) ? "they go on in another of Go's stacks, where frame "
                                        "pointers do not lead (C that "
                                        "Go calls must keep them, in every library that it uses)"
                                      : "they go on in another of Go's stacks (record with -g)";
    if (attr->flags & ATTR_PRECISE)
        return "the unwind rules lead to no caller, as when a precise address is older than its "
               "stack (record an event without :p)";
    return "its unwind rules lead to no caller, or to another stack, as from a signal handler's "
           "own";
}

static const char *why_cut(const QualityProblem *problem)
{
    if (attr_has_flow_detail(&problem->event->attr))
        return problem->cut == CUT_BY_DEPTH ? "they reach the depth that --itrace's g allows"
                                            : "the trace does not show their outer calls, which "
                                              "came before it began, or before a gap";
    switch (problem->cut) {
    case CUT_BY_OVERLOAD:
        return "the recorder fell behind, and shortened them so as to lose no sample (use a lower "
               "-F)";
    case CUT_UNCOPIED:
        return "the stack could not be copied, as when a thread starts, exits, is inside execve or "
               "faults on it, or was asleep before the recording";
    case CUT_WITHOUT_RULES:
        return binary_is_jit(problem->binary)
                   ? "that code has no unwind rules or frame pointers "
                     "(give java -XX:+PreserveFramePointer)"
                   : "that code has no unwind rules, and its instructions "
                     "prove no caller (build it with -fasynchronous-unwind-tables)";
    case CUT_WITHOUT_FILE:
        if (problem->binary->identity.kind == BINARY_UNKNOWN)
            return binary_why_unnamed(problem->binary);
        if (attr_was_unwound(&problem->event->attr))
            return "its unwind rules could not be read while recording (record as root)";
        return binary_warning(problem->binary) ?: "it has no file to take unwind rules from";
    case CUT_BY_BAD_STEP:
        return why_step_failed(problem);
    default:
        if (attr_has_branch_calls(&problem->event->attr))
            return "the processor remembers only the latest calls (record with -g)";
        return attr_was_unwound(&problem->event->attr)
                   ? "they have more frames than a record can hold"
                   : "they reach the kernel's limit on depth "
                     "(record with --call-graph live, or raise "
                     "kernel.perf_event_max_stack)";
    }
}

static const char *why_addressless(AddressCertainty certainty)
{
    switch (certainty) {
    case ADDRESS_OVERWRITTEN:
        return "the instruction overwrote the register that held it, as in following a pointer";
    case ADDRESS_WITHOUT_INDEX:
        return "the instruction overwrote its index, so at most the array is known";
    case ADDRESS_AFTER_JOIN:
        return "a jump leads there too, so the previous instruction is uncertain (--guess-previous "
               "takes the one above it)";
    case ADDRESS_NOT_IN_REGISTERS:
        return "the registers do not tell it, as with thread-local data";
    case ADDRESS_IN_KERNEL:
        return "they are in the kernel";
    default:
        return "the code cannot be read: it is a JIT's, or not x86-64, or its file or libZydis is "
               "missing";
    }
}

char *quality_problem_reason(const QualityProblem *problem)
{
    if (problem->kind == PROBLEM_ADDRESSLESS)
        return g_strdup(why_addressless(problem->certainty));
    if (problem->kind == PROBLEM_UNNAMED)
        return g_strdup(binary_why_unnamed(problem->binary));
    if (problem->lacks_frame_pointers)
        return g_strdup("a function there had no frame pointer (record with perch record -g)");
    if (problem->kind == PROBLEM_WAKEUP)
        return g_strdup(problem->wakeup == WAKEUP_ESTIMATED
                            ? "the thread's total is known, and is divided equally among its "
                              "latest sleeps (record with -a, as root, to see each)"
                            : "the thread's statistics could not be read, as when it exits at "
                              "once, so its wait for a CPU is taken from other threads' (record "
                              "with -a, as root)");
    if (problem->kind == PROBLEM_GAP && attr_has_flow_detail(&problem->event->attr))
        return g_strdup("the callers were not traced, as with an address filter");
    if (problem->kind == PROBLEM_GAP)
        return g_strdup(problem->binary
                            ? "its C code calls Go back, and keeps no frame pointers (build "
                              "it with -fno-omit-frame-pointer)"
                            : "the function had returned by the time that its stack was "
                              "taken (record an event without :p)");
    if (problem->kind == PROBLEM_CUT)
        return problem->cut == CUT_BY_COPY_SIZE ? why_copy_fell_short(&problem->event->attr)
                                                : g_strdup(why_cut(problem));
    if (problem->wakeup == WAKEUP_AT_BIRTH)
        return g_strdup("they are of new threads, which had not yet run");
    return g_strdup(problem->event->attr.sample_max_stack
                        ? "their samples were lost, or they began before the recording in a thread "
                          "that may not be traced (record as root, or with a larger -m)"
                        : "the recorder was not allowed stacks at a switch, and finds only those "
                          "of long sleeps (record as root, with "
                          "CAP_PERFMON, or with kernel.perf_event_paranoid at 1)");
}
