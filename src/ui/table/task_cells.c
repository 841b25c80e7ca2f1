#include "ui/table/task_cells.h"

void task_write(const Task *task, GString *out)
{
    if (task_is_idle(task)) {
        text_add(out, "<idle>");
        return;
    }
    text_add(out, task->comm);
    text_char(out, '[');
    text_signed(out, task->tid, 0);
    if (task->pid > 0 && task->pid != task->tid) {
        text_char(out, '/');
        text_signed(out, task->pid, 0);
    }
    text_char(out, ']');
}

void task_set_cells(TablePrinter *printer, unsigned first, const Task *task)
{
    printer_set_text(printer, first, task ? task->comm : NULL);
    if (!task)
        return;
    printer_set_signed(printer, first + 1, task->tid);
    if (task->pid > 0)
        printer_set_signed(printer, first + 2, task->pid);
    else
        printer_set_null(printer, first + 2);
}
