/* A flame graph in SVG. Callers are above their callees, as on the web page, because a viewer opens
 * a tall picture at its top. */
#include "ui/export/formats.h"

#include "base/text.h"
#include "ui/short_name.h"
#include "ui/xml_text.h"

/* NARROWEST, LABEL_INSET and CHARACTER_WIDTH are in hundredths of a pixel. */
enum { WIDTH = 1200, MARGIN = 10, TOP = 40, ROW_HEIGHT = 17, NARROWEST = 10 };
enum { LABEL_INSET = 300, CHARACTER_WIDTH = 665, SHORTEST_LABEL = 5 };

typedef struct {
    const Conversion *conversion;
    const Flame *flame;
    u32 rows;
    GString *out;
} Drawing;

static u64 scaled(const Flame *flame, u64 period)
{
    return (u64)(percent_of(period, flame->nodes->total.period) * (WIDTH - 2 * MARGIN) + 0.5);
}

static bool is_visible(const Flame *flame, u32 node)
{
    return node == ROOT_NODE || scaled(flame, flame->nodes[node].total.period) >= NARROWEST;
}

static void write_length(GString *out, const char *attribute, u64 hundredths)
{
    g_string_append_printf(out, " %s=\"%" PRIu64 ".%02" PRIu64 "\"", attribute, hundredths / 100,
                           hundredths % 100);
}

/* The kind of code gives the hue, and the name a shade of it that is the same in every graph. */
static void write_fill(GString *out, CodeKind kind, const char *name)
{
    static const struct {
        unsigned least[3], range[3];
    } shades[] = {
        [CODE_USER] = {{240, 150, 80}, {15, 60, 40}},
        [CODE_KERNEL] = {{120, 170, 225}, {40, 30, 25}},
        [CODE_JIT] = {{120, 195, 125}, {45, 25, 35}},
        [CODE_UNNAMED] = {{200, 200, 200}, {1, 1, 1}},
        [CODE_THREAD] = {{215, 210, 225}, {1, 1, 1}},
    };
    const unsigned shade = g_str_hash(name) % 251;
    text_add(out, " fill=\"#");
    for (int i = 0; i < 3; i++)
        g_string_append_printf(out, "%02x",
                               shades[kind].least[i] + shade * shades[kind].range[i] / 251);
    text_char(out, '"');
}

/* A wait is one sample however long it is, so the time is shown as well as the count. */
static void write_weight(const Drawing *drawing, Weight weight)
{
    GString *out = drawing->out;
    const Conversion *conversion = drawing->conversion;
    if (!conversion->counts_samples && table_is_of_time(conversion->table)) {
        text_time(out, weight.period, 0, false);
        text_add(out, " s in ");
    }
    g_string_append_printf(out, "%" PRIu64 " sample%s", weight.samples, plural(weight.samples));
}

static void draw_frame(const Drawing *drawing, u32 node)
{
    const Flame *flame = drawing->flame;
    const FlameNode *sums = &flame->nodes[node];
    const char *name = flame_name(flame, node);
    const u64 x = (u64)100 * MARGIN + scaled(flame, sums->left),
              width = scaled(flame, sums->total.period);
    const u64 y = TOP + (u64)sums->depth * ROW_HEIGHT;
    GString *out = drawing->out;
    text_add(out, "<g><title>");
    xml_text_write(out, name);
    text_add(out, " (");
    write_weight(drawing, sums->total);
    text_add(out, ", ");
    text_percent(out, percent_of(sums->total.period, flame->nodes->total.period), 0);
    text_add(out, ")</title><rect");
    write_length(out, "x", x);
    write_length(out, "width", width);
    g_string_append_printf(out, " y=\"%" PRIu64 "\" height=\"%d\" rx=\"2\"", y, ROW_HEIGHT - 1);
    write_fill(out, node == ROOT_NODE ? CODE_THREAD : stack_tree_function(flame->tree, node)->kind,
               name);
    text_add(out, "/>");
    const int room = ((int)width - 2 * LABEL_INSET) / CHARACTER_WIDTH;
    if (room >= SHORTEST_LABEL) {
        g_autoptr(GString) label = g_string_new(NULL);
        short_name_write(name, room, "…", label);
        text_add(out, "<text");
        write_length(out, "x", x + LABEL_INSET);
        g_string_append_printf(out, " y=\"%" PRIu64 "\">", y + ROW_HEIGHT - 5);
        xml_text_write(out, label->str);
        text_add(out, "</text>");
    }
    text_add(out, "</g>\n");
}

static void draw_heading(const Drawing *drawing)
{
    const Conversion *conversion = drawing->conversion;
    const u64 height = TOP + (u64)drawing->rows * ROW_HEIGHT + MARGIN;
    GString *out = drawing->out;
    g_string_append_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64 "\" "
        "viewBox=\"0 0 %d %" PRIu64 "\" font-family=\"monospace\" font-size=\"11\">\n"
        "<style>g:hover rect { stroke: #000; stroke-width: 0.7 }</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"%d\" y=\"24\" font-family=\"sans-serif\" font-size=\"15\">",
        WIDTH, height, WIDTH, height, MARGIN);
    xml_text_write(out, table_name(conversion->histogram, conversion->table));
    text_add(out, ": ");
    write_weight(drawing, drawing->flame->nodes->total);
    text_add(out, "</text>\n");
}

static void write_flame_svg(const Conversion *conversion)
{
    const Flame *flame = conversion->walk->flame;
    g_autoptr(GString) out = g_string_new(NULL);
    Drawing drawing = {.conversion = conversion, .flame = flame, .out = out};
    for (u32 node = ROOT_NODE; node < flame->tree->nodes->len; node++)
        if (is_visible(flame, node))
            drawing.rows = MAX(drawing.rows, flame->nodes[node].depth + 1);
    draw_heading(&drawing);
    u32 node = ROOT_NODE;
    do {
        if (is_visible(flame, node))
            draw_frame(&drawing, node);
        node = flame_next(flame, ROOT_NODE, node, !is_visible(flame, node));
    } while (node && terminal_write_if_full(conversion->terminal, out));
    text_add(out, "</svg>\n");
    terminal_write(conversion->terminal, out);
}

const ExportFormat flame_svg_format = {
    .option = "to-svg",
    .help = "a flame graph",
    .kind = {.name = "a flame graph of perch's",
             .start = "<\\?xml .*\\n<svg .*\\n<style>g:hover rect "},
    .walk = WALK_FLAME,
    .shape.starts_with_thread = true,
    .write = write_flame_svg,
};
