/* core/learn/company.h: what a visit teaches beyond its single clicks: where it leads from each page, and
 * which pages it holds together. Both follow a step's present worth, so they need no word that a visit has
 * ended: every step counts as its end until the reader goes on. */
#pragma once
#include "core/learn/votes.h"

/* Adds the step's page to its visit's list, unless that has it. */
void wp_company_join(const WpPoll *poll, WpStep *step);

/* Brings what the step has added into line with its credit, and with whether it is still the visit's end. */
void wp_company_update(const WpPoll *poll, WpStep *step);
