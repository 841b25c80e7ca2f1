/* Prints the result of stat --compare in every format. */
#pragma once

#include "commands/stat/compare/compared_commands.h"
#include "ui/table/table_output.h"

/* There must have been two pairs of runs or more. */
void compared_text_write(const ComparedCommands *commands, TableOutput *output);
