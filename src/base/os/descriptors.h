/* Shedding the descriptors that a forked process inherits. */
#pragma once

/* Closes those from `first` to just before `end`. It calls nothing of GLib's. */
void descriptors_close_between(int first, int end);
