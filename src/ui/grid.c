#include "ui/grid.h"

typedef struct {
    const char *heading;
    bool is_figure;
} GridColumn;

void grid_init(Grid *grid)
{
    *grid = (Grid){ARRAY_OF(GridColumn), POINTERS_FREED_BY(g_free)};
}

void grid_clear(Grid *grid)
{
    g_array_unref(grid->columns);
    g_ptr_array_unref(grid->cells);
}

static void end_cell(Grid *grid)
{
    if (grid->cell)
        g_ptr_array_add(grid->cells, g_string_free(g_steal_pointer(&grid->cell), false));
}

static GString *start_cell(Grid *grid, GridColumn column)
{
    end_cell(grid);
    if (!grid->rows)
        g_array_append_val(grid->columns, column);
    return grid->cell = g_string_new(NULL);
}

GString *grid_text(Grid *grid, const char *heading)
{
    return start_cell(grid, (GridColumn){heading, false});
}

GString *grid_figure(Grid *grid, const char *heading)
{
    return start_cell(grid, (GridColumn){heading, true});
}

void grid_end_row(Grid *grid)
{
    end_cell(grid);
    grid->rows++;
}

static const char *cell_at(const Grid *grid, guint line, guint column)
{
    return line ? grid->cells->pdata[(line - 1) * grid->columns->len + column]
                : g_array_index(grid->columns, GridColumn, column).heading;
}

GPtrArray *grid_lines(const Grid *grid)
{
    const guint lines = grid->rows ? grid->rows + 1 : 0, columns = grid->columns->len;
    g_autofree int *widths = g_new0(int, columns);
    for (guint line = 0; line < lines; line++)
        for (guint column = 0; column < columns; column++)
            widths[column] = MAX(widths[column], text_width(cell_at(grid, line, column)));
    GPtrArray *texts = POINTERS_FREED_BY(g_free);
    for (guint line = 0; line < lines; line++) {
        GString *text = g_string_new(NULL);
        for (guint column = 0; column < columns; column++) {
            text_add(text, column ? "  " : "");
            text_padded(text, cell_at(grid, line, column),
                        g_array_index(grid->columns, GridColumn, column).is_figure
                            ? widths[column]
                            : -widths[column]);
        }
        g_ptr_array_add(texts, g_strchomp(g_string_free(text, false)));
    }
    return texts;
}
