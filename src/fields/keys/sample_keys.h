/* The registry's keys that describe where and by whom a sample was taken. */
#pragma once

#include "fields/field.h"

FieldWriter write_parent, write_comm_without_digits, write_socket, write_cgroup,
    write_cgroup_namespace;
FieldNumber socket_of, binary_size_of;

/* For the average of the number that the key is made from. */
FieldMeasure measure_number;

/* From an array of CpuPlace; -1 if it lacks the CPU. */
i32 cpu_socket(const GArray *places, i32 cpu);
