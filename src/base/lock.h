/* POSIX mutexes rather than GLib's, which ThreadSanitizer cannot see. */
#pragma once

#include <pthread.h>

static inline void lock_release(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

/* Holds `mutex` to the end of the enclosing block. */
#define LOCK_SCOPE(mutex)                                                       \
    __attribute__((cleanup(lock_release), unused)) pthread_mutex_t *held_lock = \
        (pthread_mutex_lock(mutex), (mutex))
