#include "ui/export/formats.h"

#include "ui/export/samples_json.h"

const ExportFormat json_format = {
    .option = "to-json",
    .help = "every sample, as perf writes it; a FILE of - is standard output",
    .kind = {.name = "an export of samples", .start = "\\{\\s*\"linux-perf-json-version\""},
    .stream = samples_json_write,
};
