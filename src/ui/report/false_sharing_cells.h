/* Fills in a row of one of c2c's tables. */
#pragma once

#include "ui/report/false_sharing_columns.h"

void sharing_set_traffic(const SharingTables *tables, const AccessCounts *traffic,
                         TablePrinter *printer);
void sharing_set_line(const SharingTables *tables, guint index, TablePrinter *printer);
void sharing_set_side(const SharingTables *tables, const SharedLine *line, guint index,
                      TablePrinter *printer);
