/* Compiles every routine at the current WIDTH, into the table named TABLE. */
#include "simd.h"

#include "rows.h"
#include "collapsed.h"
#include "gaps.h"
#include "categorical.h"
#include "words.h"

const dpmix_routines TABLE = {
    .name = PATH_NAME,

    .add_row = add_row,
    .combine_rows = combine_rows,
    .dot = dot,
    .find_changes = find_changes,
    .shrink = shrink,
    .place_mean = place_mean,
    .set_predictive_lane = set_predictive_lane,
    .predict = predict,
    .factor_small = factor_small,
    .derive_gap_panel = derive_gap_panel,
    .score_gappy = score_gappy,
    .sum_gappy = sum_gappy,
    .weigh_gappy = weigh_gappy,
    .draw_columns = draw_columns,
    .weigh_row = weigh_row,
    .normalise_columns = normalise_columns,
    .add_word_scores = add_word_scores,
    .count_words = count_words,
    .share_out = share_out,
};
