/* core/order.h: comparisons for qsort and g_array_sort. */
#pragma once

/* -1, 0 or 1. */
#define WP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines `name`, which sorts `Type` by one member, such as `.score`; with none, by the whole value. */
#define WP_DEFINE_ORDER(name, Type, member, sign)                                                            \
    static int name(const void *left, const void *right) {                                                   \
        return (sign)*WP_COMPARE((*(const Type *)left)member, (*(const Type *)right)member);                 \
    }
#define WP_DEFINE_RISING(name, Type, member) WP_DEFINE_ORDER(name, Type, member, 1)
#define WP_DEFINE_FALLING(name, Type, member) WP_DEFINE_ORDER(name, Type, member, -1)
