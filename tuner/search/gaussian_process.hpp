#pragma once

#include <array>
#include <optional>
#include <vector>

namespace ktune {

/// A Point's features. Two values of a feature count as wholly different once they are 1 apart.
using Row = std::vector<float>;

/// The score of each Row in order, or nothing for one that is still being measured.
using Scores = std::vector<std::optional<double>>;

/// Predicts the score of a Row, and how sure that is, from the Rows that were measured.
///
/// Two Rows correlate by 1 / (1 + d), where d adds up their differences, each weighted by its
/// feature's relevance. Not being squared, the differences allow for cliffs, and the heavy tail
/// lets far Rows that share one good value still say something about each other.
///
/// A Row's last features may be hints: guesses of the score made elsewhere. Each also enters as a
/// linear term, whose slope starts positive and follows the scores down to zero or below.
class GaussianProcess {
public:
    /// Rows are predicted this many at a time, in loops that the compiler vectorises.
    static constexpr std::size_t lanes = 32;
    using Lanes = std::array<float, lanes>;

    /// Rows to predict. It keeps the work done so far, so that a new measurement costs it one
    /// further step and no fresh start. Clear `solved` after a fit() or a change of `features`.
    struct Batch {
        std::vector<Lanes> features;
        std::vector<Lanes> solved;
        Lanes variance{};
    };

    struct Prediction {
        Lanes mean;
        Lanes deviation;
    };

    /// Puts `row` after the `count` Rows that `batches` hold.
    static void append_row(std::vector<Batch>& batches, std::size_t count, const Row& row);

    /// `relevance` is what is expected of each feature but the hints, of which the most trusted
    /// comes first. `slopes` is what each of those features is expected to add to a score, if any.
    GaussianProcess(const std::vector<double>& relevance, std::size_t hints,
                    std::vector<double> slopes = {});

    /// Starts again from `rows`, and moves the relevances and the noise some `steps` towards the
    /// values that explain `scores` best.
    void fit(const std::vector<Row>& rows, const Scores& scores, int steps);

    /// One more Row. Call condition() before the next prediction.
    void add(Row row);

    /// Takes a score for each Row so far. One that is missing is taken to turn out as predicted.
    /// Returns the highest.
    double condition(const Scores& scores);

    [[nodiscard]] Prediction predict(Batch& batch) const;
    [[nodiscard]] double mean(const Row& row) const;

private:
    [[nodiscard]] double correlation(const Row& a, const Row& b) const;
    [[nodiscard]] double covariance(const Row& a, const Row& b) const;
    [[nodiscard]] Lanes covariance(const Row& row, const std::vector<Lanes>& features) const;
    [[nodiscard]] double hinted(const Row& row) const;
    [[nodiscard]] std::vector<double> gradient() const;
    void extend(Batch& batch) const;

    std::size_t first_hint_;
    std::vector<double> expected_slopes_;  ///< By feature.
    std::vector<double> prior_;     ///< The log of each feature's relevance, and last the noise's.
    std::vector<double> learned_;   ///< The same, as fitted.
    std::vector<float> relevance_;  ///< Without the log.
    double noise_ = 0;

    std::vector<Row> rows_;
    std::vector<Batch> batches_;              ///< The same Rows, for mean().
    std::vector<std::vector<double>> lower_;  ///< L, the Cholesky factor of the Rows' covariance.
    std::vector<double> whitened_;            ///< L^-1 (scores - offset - hinted)
    std::vector<double> weights_;             ///< L^-T whitened
    double offset_ = 0;
    double amplitude_ = 1;  ///< Scales every covariance; it has a closed form.
};

}  // namespace ktune
