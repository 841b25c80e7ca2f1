/* A critical path, as text or as JSON: its processes and threads, and where its time goes. */
#pragma once

#include "profile/waits/critical_path.h"
#include "ui/summary/hotspot_table.h"

/* A step with less than `least_percent` of the path counts only in its parent. */
void critical_path_write(const CriticalPath *path, double least_percent, const HotspotPage *page);
