/* core/arrays.h: making and sorting arrays. */
#pragma once
#include <glib.h>

/* An empty array that calls `clear` on each item that it loses. */
static inline GArray *wp_array_new(gsize item_size, GDestroyNotify clear) {
    GArray *array = g_array_new(FALSE, FALSE, (guint)item_size);
    g_array_set_clear_func(array, clear);
    return array;
}

/* -1, 0 or 1. */
#define WP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines `name`, which sorts `Type` by one member, such as `.score`; with none, by the whole value. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a member cannot stand in them. */
#define WP_DEFINE_ORDER(name, Type, member, sign)                                                            \
    static int name(const void *left, const void *right) {                                                   \
        return (sign)*WP_COMPARE((*(const Type *)left)member, (*(const Type *)right)member);                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define WP_DEFINE_RISING(name, Type, member) WP_DEFINE_ORDER(name, Type, member, 1)
#define WP_DEFINE_FALLING(name, Type, member) WP_DEFINE_ORDER(name, Type, member, -1)
