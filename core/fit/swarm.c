#include "core/fit/swarm.h"

#include <math.h>
#include <string.h>

double wp_swarm_velocity(const WpSwarmRules *rules, double inertia, const WpParticle *particle,
                         gsize dimension, double own_luck, double leader_luck) {
    double here = particle->position[dimension];
    double velocity = inertia * particle->velocity[dimension] +
                      rules->own_pull * own_luck * (particle->own_best[dimension] - here) +
                      rules->leader_pull * leader_luck * (particle->leader[dimension] - here);
    return CLAMP(velocity, -rules->top_speed, rules->top_speed);
}

void wp_swarm_move(const WpSwarmRules *rules, double elapsed, const WpParticle *particle, GRand *random) {
    double inertia = rules->first_inertia + elapsed * (rules->last_inertia - rules->first_inertia);
    for (gsize i = 0; i < particle->dimensions; i++) {
        guint32 luck = g_rand_int(random); /* one draw for both, as drawing is most of a step's cost */
        particle->velocity[i] =
            wp_swarm_velocity(rules, inertia, particle, i, (luck >> 16) / 65536.0, (luck & 0xffff) / 65536.0);
        particle->position[i] = CLAMP(particle->position[i] + particle->velocity[i], rules->low, rules->high);
    }
}

double wp_swarm_search(const WpSwarmSearch *search, GRand *random, double *best) {
    gsize width = search->dimensions;
    gsize all = width * search->particles;
    g_autofree double *positions = g_new0(double, all + 1);
    g_autofree double *velocities = g_new0(double, all + 1);
    g_autofree double *own_scores = g_new0(double, search->particles);
    for (gsize i = 0; i < all; i++)
        positions[i] = i < width * search->start_count
                           ? search->starts[i]
                           : g_rand_double_range(random, search->rules.low, search->rules.high);
    g_autofree double *own_bests = g_memdup2(positions, (all + 1) * sizeof *positions);
    memcpy(best, positions, width * sizeof *best);

    double best_score = -INFINITY;
    guint64 tries = (guint64)search->rounds * search->particles;
    for (guint64 try = 0; try < tries && wp_watch_tell(search->watch, try, tries); try++) {
        guint64 round = try / search->particles;
        gsize index = try % search->particles;
        double *own_best = own_bests + index * width;
        WpParticle particle = {positions + index * width, velocities + index * width, own_best, best, width};
        if (round == 0)
            own_scores[index] = -INFINITY;
        else
            wp_swarm_move(&search->rules, (double)round / (search->rounds - 1), &particle, random);
        double score = search->score(particle.position, search->data);
        if (score > own_scores[index]) {
            own_scores[index] = score;
            memcpy(own_best, particle.position, width * sizeof *best);
        }
        if (score > best_score) {
            best_score = score;
            memcpy(best, particle.position, width * sizeof *best);
        }
    }
    return best_score;
}
