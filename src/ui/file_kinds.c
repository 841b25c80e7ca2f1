#include "ui/file_kinds.h"

#define LOCK_TABLE                                                                   \
    "# output: | +(Name +)?(acquired|contended|(avg|total|max|min) wait)\\b"         \
    "| Thread ID: comm\\n|Address of instance: |\\{\\s*\"lost_samples\": ?\\d+,\\s*" \
    "\"untimed_waits\"|(type,stack|tid,comm|address,name,type),acquired,"

const OutputKind kind_page = {"a page of perch's", "<!doctype html>(?s:.*?)<title>perch</title>"};

/* A row of --metric-only has no fixed keys, but ends in a figure with six decimals. */
const OutputKind kind_counts = {
    "an output of perch stat",
    "# started on |\\{(\".*, )?\"(counter|metric)-value\" : .*\\}\\n"
    "|\\{(\"[a-z-]+\" : (\"[^\"\\n]*\"|[\\d.]+), ){0,3}"
    "(\"[^\"\\n]*\" : (-?\\d+\\.\\d{6}|null)(, |(?=\\})))+\\}\\n"
    "|(interval,)?((cpu|core|die|socket|node|thread),)?(counters,)?"
    "(counter-value,unit,event,|CPUs utilized\\b|GHz\\b|insn per cycle\\b)"};

const OutputKind kind_calls = {
    "an output of perch trace",
    /* The time and CPU, and then a duration or a thread. */
    " *(\\?|-?\\d+\\.\\d{3})( \\[\\d+\\])? (\\([ .\\dms]+\\): |(.*/)?\\d+ (\\S+\\(|m..fault ))"
    "|LOST \\d+ events!|\\n Summary of events:|\\{\\s*\"lost_samples\": ?\\d+,\\s*\"threads\""
    "|(comm,pid,tid,)?events,minor_faults,"};

const OutputKind kind_locks = {"an output of perch lock", LOCK_TABLE};

/* Without a heading, there is only the shape of a row to go by. */
const OutputKind kind_lock_rows = {
    "an output of perch lock",
    LOCK_TABLE "|(.{20,} )?(?=[ \\d]{10}[ \\n]|[ \\d.]{9} [num]?[smh]) +\\d"
               "|\\d+(?<separator>[^\\w\\n]+ )(\\d+\\k<separator>)*\\S+\\k<separator>"};
