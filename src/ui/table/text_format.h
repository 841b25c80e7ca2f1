/* A table's rows as padded or separated text. */
#pragma once

#include "ui/table/printer_state.h"

void text_format_write_heading(const TablePrinter *printer);
void text_format_write_rule(const TablePrinter *printer, char stroke);
void text_format_write_row(const TablePrinter *printer);
void text_format_measure_row(const TablePrinter *printer);
