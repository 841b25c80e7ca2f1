#include "commands/sched/stats/stats_text.h"

#include "commands/sched/stats/figures.h"
#include "ui/table/printer.h"

enum { RULE_WIDTH = 100 };

enum { CPU, DOMAIN, DOMAIN_NAME, NAME, LABEL, CHANGE, FIRST };
/* The cells of one recording, from FIRST or SECOND on. */
enum { COUNT, PERCENT, JIFFIES, RECORDING_CELLS, SECOND = FIRST + RECORDING_CELLS };

static const TableColumn label_columns[] = {
    [CPU] = {.key = "cpu"},
    [DOMAIN] = {.key = "domain"},
    [DOMAIN_NAME] = {.key = "domain_name"},
    [NAME] = {.key = "counter"},
    [LABEL] = {"", NULL, -65},
};

typedef struct {
    unsigned id;
    TableColumn column;
} NumberedColumn;

static const NumberedColumn report_columns[] = {
    {FIRST + COUNT, {"", "count", 12, .gap = ":"}},
    {FIRST + PERCENT,
     {"", "percent", 12, COLUMN_PERCENT, .gap = "  (", .suffix = " )", .is_optional = true}},
    {FIRST + JIFFIES, {"", "avg_jiffies", 14, .gap = "  $", .suffix = " $", .is_optional = true}},
    {0},
};

static const NumberedColumn diff_columns[] = {
    {FIRST + COUNT, {"", "count1", 12, .gap = ":", .null_text = "-"}},
    {SECOND + COUNT, {"", "count2", 11, .gap = ",", .null_text = "-"}},
    {CHANGE,
     {"", "change_percent", 12, COLUMN_PERCENT, .gap = "  |", .suffix = " |", .null_text = "-"}},
    {FIRST + PERCENT, {"", "percent1", 10, COLUMN_PERCENT, .gap = "  (", .is_optional = true}},
    {SECOND + PERCENT,
     {"", "percent2", 13, COLUMN_PERCENT, .gap = ",", .suffix = " )", .is_optional = true}},
    {FIRST + JIFFIES, {"", "avg_jiffies1", 12, .gap = "  $", .is_optional = true}},
    {SECOND + JIFFIES, {"", "avg_jiffies2", 14, .gap = ",", .suffix = " $", .is_optional = true}},
    {0},
};

typedef struct {
    TableOutput *output;
    TablePrinter *printer;
    bool is_diff, explains;
} StatsTable;

/* `title` may be NULL. */
static void write_rule(TableOutput *output, const char *title)
{
    g_autofree char *middle = title ? g_strdup_printf(" <%s> ", title) : g_strdup("");
    g_autofree char *rule = g_strnfill(RULE_WIDTH, '-');
    const int rest = RULE_WIDTH - (int)strlen(middle);
    table_output_text(output, "%.*s%s%.*s\n", rest / 2, rule, middle, rest - rest / 2, rule);
}

static void write_preamble(const SchedstatLine *first, const SchedstatLine *second,
                           TableOutput *output)
{
    table_output_members(output, second
                                     ? json_pack("{so so}", "jiffies1", json_count(first->jiffies),
                                                 "jiffies2", json_count(second->jiffies))
                                     : json_pack("{so}", "jiffies", json_count(first->jiffies)));
    table_output_text(output, "Description\n");
    write_rule(output, NULL);
    table_output_text(
        output,
        "DESC                          -> the counter; one with a * is derived from others\n"
        "COUNT                         -> how much it grew; in a summary, the mean of the CPUs\n"
        "PCT_CHANGE                    -> in (), its share of the counter above%s\n"
        "AVG_JIFFIES                   -> in $$, the mean time from one such event to the next\n",
        second ? "; in ||, the change" : "");
    write_rule(output, NULL);
    table_output_text(output, "\n%-65s:%12" PRIu64, "Time elapsed (in jiffies)", first->jiffies);
    if (second)
        table_output_text(output, ",%11" PRIu64, second->jiffies);
    table_output_text(output, "\n");
}

static void write_title(const SchedstatLine *line, GString *out)
{
    if (line->cpu == ALL_CPUS)
        text_add(out, "CPU: <ALL CPUS SUMMARY>");
    else
        g_string_append_printf(out, "CPU: %d", line->cpu);
    if (line->name)
        text_untrusted(g_string_append(out, " | DOMAIN: "), line->name);
    else if (line->domain != NO_DOMAIN)
        g_string_append_printf(out, " | DOMAIN: %d", line->domain);
    if (line->cpus)
        text_untrusted(g_string_append(out, " | DOMAIN_CPUS: "), line->cpus);
    text_char(out, '\n');
}

static void write_heading(const StatsTable *table, const SchedstatLine *line)
{
    TableOutput *output = table->output;
    const bool is_domain = line->domain != NO_DOMAIN;
    if (!is_domain)
        write_rule(output, NULL);
    if (output->format == TABLE_TEXT)
        write_title(line, output->out);
    write_rule(output, NULL);
    if (table->is_diff)
        table_output_text(output, "%-72sCOUNT1      COUNT2   PCT_CHANGE    %s\n", "DESC",
                          is_domain ? " AVG_JIFFIES1 AVG_JIFFIES2" : "PCT_CHANGE1 PCT_CHANGE2");
    else
        table_output_text(output, "%-73sCOUNT   %s\n", "DESC",
                          is_domain ? " AVG_JIFFIES" : "PCT_CHANGE");
    if (!is_domain)
        write_rule(output, NULL);
}

static void set_figure_cells(TablePrinter *printer, unsigned first, const Figure *figure)
{
    const bool is_whole = figure->value == floor(figure->value) && figure->value < 0x1p63;
    if (is_whole && !figure->is_ratio)
        printer_set_unsigned(printer, first + COUNT, (u64)figure->value);
    else
        printer_set_real(printer, first + COUNT, figure->value,
                         figure->is_ratio ? 2 : figure->value < 100);
    if (!isnan(figure->percent))
        printer_set_real(printer, first + PERCENT, figure->percent, 2);
    if (!isnan(figure->jiffies))
        printer_set_real(printer, first + JIFFIES, figure->jiffies, 2);
}

/* Either may be NULL. */
static void set_diff_cells(TablePrinter *printer, const Figure *first, const Figure *second)
{
    printer_set_null(printer, FIRST + COUNT);
    printer_set_null(printer, SECOND + COUNT);
    printer_set_null(printer, CHANGE);
    if (first)
        set_figure_cells(printer, FIRST, first);
    if (second)
        set_figure_cells(printer, SECOND, second);
    if (first && second && first->value > 0)
        printer_set_real(printer, CHANGE, 100 * (second->value / first->value - 1), 2);
    else if (first && second && second->value == 0)
        printer_set_real(printer, CHANGE, 0, 2);
}

static void set_label_cells(const StatsTable *table, const SchedstatLine *line,
                            const Figure *figure)
{
    TablePrinter *printer = table->printer;
    if (line->cpu != ALL_CPUS)
        printer_set_signed(printer, CPU, line->cpu);
    if (line->domain != NO_DOMAIN)
        printer_set_signed(printer, DOMAIN, line->domain);
    if (line->name)
        printer_set_text(printer, DOMAIN_NAME, line->name);
    printer_set_text(printer, NAME, figure->name);
    g_string_printf(printer_compose(printer, LABEL), "%s%s", figure->is_derived ? "*" : "",
                    table->explains ? figure->meaning : figure->name);
}

/* In a diff, either line may be NULL. Counters are matched by name, so that two kernels can be
 * compared. */
static void write_line(const StatsTable *table, const SchedstatLine *first,
                       const SchedstatLine *second)
{
    g_autoptr(GArray) firsts = first ? figures_of(first) : ARRAY_OF(Figure),
                      seconds = second ? figures_of(second) : ARRAY_OF(Figure),
                      rows = figures_union(firsts, seconds);
    const char *section = NULL;
    write_heading(table, first ?: second);
    FOR_EACH(Figure, row, rows) {
        if (row->section != section)
            write_rule(table->output, section = row->section);
        set_label_cells(table, first ?: second, row);
        if (table->is_diff)
            set_diff_cells(table->printer, figure_named(firsts, row->name),
                           figure_named(seconds, row->name));
        else
            set_figure_cells(table->printer, FIRST, row);
        printer_write_row(table->printer);
    }
    write_rule(table->output, NULL);
}

static const SchedstatLine *summary_like(const SchedstatLine *line, const GArray *lines)
{
    FOR_EACH(SchedstatLine, other, lines)
        if (other->cpu == ALL_CPUS && schedstat_levels_match(line, other))
            return other;
    return NULL;
}

static void write_new_levels(const StatsTable *table, const GArray *first, const GArray *second)
{
    FOR_EACH(SchedstatLine, line, second)
        if (line->cpu == ALL_CPUS && !summary_like(line, first))
            write_line(table, NULL, line);
}

void stats_write(const GArray *first, const GArray *second, bool explains, TableOutput *output)
{
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "counters"});
    const StatsTable table = {
        .output = output, .printer = printer, .is_diff = second, .explains = explains};
    printer_add_columns(printer, label_columns, G_N_ELEMENTS(label_columns));
    for (const NumberedColumn *each = second ? diff_columns : report_columns; each->id; each++)
        printer_add_column(printer, each->id, &each->column);
    write_preamble((const SchedstatLine *)first->data,
                   second ? (const SchedstatLine *)second->data : NULL, output);
    printer_begin(printer);
    FOR_EACH(SchedstatLine, line, first)
        if (!second || line->cpu == ALL_CPUS)
            write_line(&table, line, second ? summary_like(line, second) : NULL);
    if (second)
        write_new_levels(&table, first, second);
    printer_end(printer);
}
