#include "ui/annotation/jump_arrows.h"

#include "base/text.h"

/* In instructions. A longer arrow is too hard to follow by eye. */
enum { LONGEST_ARROW = 1000 };
enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

static const char *const glyphs[] = {
    [0] = " ",
    [UP | DOWN] = "│",
    [UP | RIGHT] = "└",
    [DOWN | RIGHT] = "┌",
    [UP | DOWN | RIGHT] = "├",
    [LEFT | RIGHT] = "─",
    [UP | LEFT | RIGHT] = "┴",
    [DOWN | LEFT | RIGHT] = "┬",
    [UP | DOWN | LEFT | RIGHT] = "┼",
};

static int compare_shortest_first(const void *left, const void *right)
{
    const Arrow *a = *(Arrow *const *)left, *b = *(Arrow *const *)right;
    return COMPARE(a->last - a->first, b->last - b->first);
}

static GPtrArray *find_arrows(const JumpArrows *arrows)
{
    GPtrArray *found = g_ptr_array_new();
    for (u32 from = 0; from < arrows->annotation->instructions->len; from++) {
        const u32 to = annotation_instruction(arrows->annotation, from)->target;
        if (to == NO_INSTRUCTION || to == from || MAX(from, to) - MIN(from, to) > LONGEST_ARROW)
            continue;
        Arrow *arrow = &arrows->arrow_to[to];
        if (!arrow->last) {
            *arrow = (Arrow){.first = to, .last = to, .track = MOST_TRACKS};
            g_ptr_array_add(found, arrow);
        }
        arrow->first = MIN(arrow->first, from);
        arrow->last = MAX(arrow->last, from);
    }
    g_ptr_array_sort(found, compare_shortest_first);
    return found;
}

static bool is_free(const JumpArrows *arrows, const Arrow *arrow, u32 track)
{
    for (u32 at = arrow->first; at <= arrow->last; at++)
        if (arrows->strokes[at][track] & (UP | DOWN))
            return false;
    return true;
}

static void draw(JumpArrows *arrows, const Arrow *arrow)
{
    const u32 target = (u32)(arrow - arrows->arrow_to);
    for (u32 at = arrow->first; at <= arrow->last; at++) {
        u8 *strokes = arrows->strokes[at];
        strokes[arrow->track] |= (at > arrow->first ? UP : 0) | (at < arrow->last ? DOWN : 0);
        if (at != target && annotation_instruction(arrows->annotation, at)->target != target)
            continue;
        strokes[arrow->track] |= RIGHT;
        for (u32 track = 0; track < arrow->track; track++)
            strokes[track] |= LEFT | RIGHT;
    }
    arrows->tracks = MAX(arrows->tracks, arrow->track + 1);
}

void jump_arrows_init(JumpArrows *arrows, const Annotation *annotation)
{
    const guint count = annotation->instructions->len;
    *arrows = (JumpArrows){.annotation = annotation,
                           .arrow_to = g_new0(Arrow, count),
                           .strokes = g_malloc0_n(count, MOST_TRACKS)};
    g_autoptr(GPtrArray) found = find_arrows(arrows);
    FOR_EACH_POINTER(Arrow, arrow, found) {
        for (arrow->track = 0; arrow->track < MOST_TRACKS && !is_free(arrows, arrow, arrow->track);)
            arrow->track++;
        if (arrow->track < MOST_TRACKS)
            draw(arrows, arrow);
    }
}

void jump_arrows_clear(JumpArrows *arrows)
{
    g_free(arrows->arrow_to);
    g_free(arrows->strokes);
}

void jump_arrows_write(const JumpArrows *arrows, u32 instruction, bool is_before, GString *out)
{
    const u8 *strokes = arrows->strokes[instruction];
    const Arrow *arriving = &arrows->arrow_to[instruction];
    for (u32 track = arrows->tracks; track--;)
        text_add(out, glyphs[!is_before ? strokes[track] : strokes[track] & UP ? UP | DOWN : 0]);
    text_add(out, is_before || !(strokes[0] & RIGHT)                ? " "
                  : arriving->last && arriving->track < MOST_TRACKS ? ">"
                                                                    : "─");
}

const char *flow_mark(const Annotation *annotation, u32 index)
{
    const Instruction *instruction = annotation_instruction(annotation, index);
    if (instruction->target != NO_INSTRUCTION)
        return instruction->target > index ? "↓" : "↑";
    return instruction->flow == FLOW_RETURN ? "←" : instruction->flow ? "→" : " ";
}
