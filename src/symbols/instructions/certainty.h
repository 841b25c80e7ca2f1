/* How well a sample's data address is known. */
#pragma once

typedef enum {
    ADDRESS_MEASURED,
    ADDRESS_ESTIMATED,
    ADDRESS_NONE, /* no memory was being touched */
    /* The rest are reasons why the address is unknown. */
    ADDRESS_OVERWRITTEN,
    ADDRESS_WITHOUT_INDEX, /* but its array may be known */
    ADDRESS_AFTER_JOIN,
    ADDRESS_NOT_IN_REGISTERS,
    ADDRESS_WITHOUT_CODE,
    ADDRESS_IN_KERNEL,
    CERTAINTY_COUNT,
} AddressCertainty;
