/* The dialogs of report --samples. */
#pragma once

#include "ui/tui/view.h"

/* Lets the user choose one of a row's samples, and shows what its thread did around it. */
void single_samples_offer(Browser *browser, const Row *row);
