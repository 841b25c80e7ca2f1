#include "profile/annotation/instruction_samples.h"

static InstructionSamples *allocate(const Annotation *annotation, const Histogram *histogram,
                                    const HistogramTable *table, u32 columns)
{
    const size_t rows = (size_t)annotation->instructions->len + annotation->line_count;
    InstructionSamples *counts = g_malloc0(sizeof *counts + (1 + rows) * columns * sizeof(Weight));
    counts->histogram = histogram;
    counts->table = table;
    counts->members = table->events->len;
    counts->columns = columns;
    counts->first_line_row = annotation->instructions->len;
    counts->rows = counts->of_function + columns;
    return counts;
}

static void add_to_row(InstructionSamples *counts, u32 row, u32 column, const Tally *tally)
{
    weight_add(&counts->rows[(size_t)row * counts->columns + column], tally_weight(tally));
}

static u32 member_of(const InstructionSamples *counts, const Tally *tally)
{
    return counts->histogram->member_of[tally->context->event];
}

static void add_self(InstructionSamples *counts, const Annotation *annotation, const Tally *tally)
{
    const u32 column = counts->columns - counts->members + member_of(counts, tally);
    const Place *place = profile_place(counts->histogram->profile, tally->place);
    const u32 index = annotation_instruction_at(annotation, place->location->address);
    const Origin *origin = annotation_instruction(annotation, index)->from;
    weight_add(&counts->of_function[column], tally_weight(tally));
    add_to_row(counts, index, column, tally);
    if (origin->file)
        add_to_row(counts, instruction_samples_line_row(counts, origin), column, tally);
}

InstructionSamples *instruction_samples_new(const Annotation *annotation,
                                            const HotFunction *function, const Histogram *histogram,
                                            const HistogramTable *table)
{
    InstructionSamples *counts = allocate(annotation, histogram, table, table->events->len);
    if (function)
        FOR_EACH_POINTER(Tally, tally, function->tallies)
            add_self(counts, annotation, tally);
    return counts;
}

typedef struct {
    InstructionSamples *counts;
    const Annotation *annotation;
    const Tally **last_added; /* by row, so that a recursive stack counts once */
} ChildrenCounter;

static void add_once(const ChildrenCounter *counter, u32 row, const Tally *tally)
{
    if (counter->last_added[row] != tally)
        add_to_row(counter->counts, row, member_of(counter->counts, tally), tally);
    counter->last_added[row] = tally;
}

static void add_children(const ChildrenCounter *counter, u32 index, const Tally *tally)
{
    const Instruction *instruction = annotation_instruction(counter->annotation, index);
    add_once(counter, index, tally);
    for (const Origin *origin = instruction->from; origin < instruction->from + instruction->depth;
         origin++)
        if (origin->file)
            add_once(counter, instruction_samples_line_row(counter->counts, origin), tally);
}

/* By place: its instruction, or NO_INSTRUCTION if it is in another function. */
static u32 *find_instructions(const Annotation *annotation, const Profile *profile)
{
    u32 *instructions = g_new(u32, profile->places->len);
    for (u32 place = 0; place < profile->places->len; place++) {
        const Location *location = profile_place(profile, place)->location;
        instructions[place] =
            annotation_is_of(annotation, location->binary, location_function(location))
                ? annotation_instruction_at(annotation, location->address)
                : NO_INSTRUCTION;
    }
    return instructions;
}

/* By node: the innermost node of its stack that is in the function, or NO_STACK. */
static u32 *find_innermost_nodes(const Profile *profile, const u32 *instruction_of)
{
    u32 *innermost = g_new0(u32, profile->nodes->len);
    for (u32 number = NO_STACK + 1; number < profile->nodes->len; number++) {
        const PlaceNode *node = profile_node(profile, number);
        innermost[number] =
            instruction_of[node->place] == NO_INSTRUCTION ? innermost[node->caller] : number;
    }
    return innermost;
}

InstructionSamples *instruction_samples_with_children(const Annotation *annotation,
                                                      const Histogram *histogram,
                                                      const HistogramTable *table)
{
    const Profile *profile = histogram->profile;
    InstructionSamples *counts = allocate(annotation, histogram, table, 2 * table->events->len);
    g_autofree u32 *instruction_of = find_instructions(annotation, profile);
    g_autofree u32 *innermost = find_innermost_nodes(profile, instruction_of);
    g_autofree const Tally **last_added =
        g_new0(const Tally *, counts->first_line_row + annotation->line_count);
    const ChildrenCounter counter = {
        .counts = counts, .annotation = annotation, .last_added = last_added};
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const bool is_own = instruction_of[tally->place] != NO_INSTRUCTION;
        if (!(is_own || innermost[tally->stack]) || !table_selects(histogram, table, tally))
            continue;
        weight_add(&counts->of_function[member_of(counts, tally)], tally_weight(tally));
        if (is_own) {
            add_self(counts, annotation, tally);
            add_children(&counter, instruction_of[tally->place], tally);
        }
        for (u32 node = innermost[tally->stack]; node;
             node = innermost[profile_node(profile, node)->caller])
            add_children(&counter, instruction_of[profile_node(profile, node)->place], tally);
    }
    return counts;
}

double instruction_samples_percent(const InstructionSamples *counts, Weight weight, u32 column,
                                   const PercentType *measure)
{
    const u32 member = column % counts->members;
    const Weight of_table = {.samples = counts->table->total_samples[member],
                             .period = counts->table->totals[member]};
    const Weight whole = measure->is_global ? of_table : counts->of_function[member];
    return measure->counts_hits ? percent_of(weight.samples, whole.samples)
                                : percent_of(weight.period, whole.period);
}

static int compare_instructions(const void *left, const void *right, void *context)
{
    const InstructionSamples *counts = context;
    const u32 a = *(const u32 *)left, b = *(const u32 *)right;
    int order = 0;
    for (u32 member = 0; !order && member < counts->members; member++)
        order = COMPARE(instruction_samples_at(counts, b, member).period,
                        instruction_samples_at(counts, a, member).period);
    return order;
}

void instruction_samples_rank(const InstructionSamples *counts, const Annotation *annotation,
                              GArray *ranking)
{
    for (u32 i = 0; i < annotation->instructions->len; i++) {
        u64 samples = 0;
        for (u32 member = 0; member < counts->members; member++)
            samples += instruction_samples_at(counts, i, member).samples;
        if (samples)
            g_array_append_val(ranking, i);
    }
    g_array_sort_with_data(ranking, compare_instructions, (void *)counts);
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(((const HotLine *)b)->weight.period, ((const HotLine *)a)->weight.period);
}

GArray *instruction_samples_by_line(const InstructionSamples *counts, const Annotation *annotation)
{
    GArray *lines = ARRAY_OF(HotLine);
    g_autofree bool *is_listed = g_new0(bool, annotation->line_count);
    for (u32 i = 0; i < annotation->instructions->len; i++) {
        const Instruction *instruction = annotation_instruction(annotation, i);
        if (!instruction_samples_at(counts, i, 0).samples)
            continue;
        const u32 depth = instruction_samples_have_children(counts) ? instruction->depth : 1;
        for (const Origin *origin = instruction->from; origin < instruction->from + depth;
             origin++) {
            if (!origin->file || is_listed[origin->line_index])
                continue;
            is_listed[origin->line_index] = true;
            const u32 row = instruction_samples_line_row(counts, origin);
            ARRAY_ADD(HotLine, lines, .origin = origin,
                      .weight = instruction_samples_at(counts, row, 0));
        }
    }
    g_array_sort(lines, compare_lines);
    return lines;
}
