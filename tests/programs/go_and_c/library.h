#pragma once

void middle(void);
void call_back(void);
void call_back_from_thread(void);
/* Uses the frame pointer's register for something else, where it is allowed to. */
void busy(void);
