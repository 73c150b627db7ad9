#include "tuner/search/gaussian_process.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace ktune {
namespace {

/// What is believed before anything is measured. Variances are in units of the amplitude.
constexpr float offset_variance = 1;
constexpr float slope_variance = 2;
constexpr double expected_slope = 1.5;
constexpr double expected_hint_relevance = 0.1;
constexpr double expected_noise = 0.01;

/// Keeps the covariance well enough conditioned for predictions in single precision.
constexpr double least_noise = 1e-3;

float difference(float a, float b) {
    const float apart = std::abs(a - b);
    return (apart + 1 - std::abs(apart - 1)) / 2;  // min(apart, 1) with no branch to mispredict
}

double dot(const double* a, const double* b, std::size_t count) {
    return std::transform_reduce(a, a + count, b, 0.0);
}

/// sum += factor * term
void add_scaled(GaussianProcess::Lanes& sum, float factor, const GaussianProcess::Lanes& term) {
    float* const to = sum.data();
    const float* const from = term.data();
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < GaussianProcess::lanes; ++lane)
        to[lane] += factor * from[lane];
}

}  // namespace

void GaussianProcess::append_row(std::vector<Batch>& batches, std::size_t count, const Row& row) {
    if (count % lanes == 0) batches.emplace_back().features.resize(row.size());
    Batch& last = batches.back();
    for (std::size_t f = 0; f < row.size(); ++f) last.features[f][count % lanes] = row[f];
    last.solved.clear();
}

GaussianProcess::GaussianProcess(const std::vector<double>& relevance, std::size_t hints,
                                 std::vector<double> slopes)
    : first_hint_(relevance.size()), expected_slopes_(std::move(slopes)), prior_(relevance) {
    expected_slopes_.resize(first_hint_);
    for (std::size_t hint = 0; hint < hints; ++hint) {
        // Each hint counts twice as much as the next, and the shares add up to 1.
        const double share = std::exp2(hints - hint - 1) / (std::exp2(hints) - 1);
        expected_slopes_.push_back(share * expected_slope);
        prior_.push_back(share * expected_hint_relevance);
    }
    prior_.push_back(expected_noise);
    for (double& value : prior_) value = std::log(value);
    learned_ = prior_;
}

double GaussianProcess::correlation(const Row& a, const Row& b) const {
    float distance = 0;
    for (std::size_t f = 0; f < a.size(); ++f) distance += relevance_[f] * difference(a[f], b[f]);
    return 1 / (1.0 + distance);
}

double GaussianProcess::covariance(const Row& a, const Row& b) const {
    double sum = correlation(a, b) + offset_variance;
    for (std::size_t f = first_hint_; f < a.size(); ++f) sum += slope_variance * a[f] * b[f];
    return sum;
}

GaussianProcess::Lanes GaussianProcess::covariance(const Row& row,
                                                   const std::vector<Lanes>& features) const {
    Lanes sum{};
    for (std::size_t f = 0; f < row.size(); ++f) {
        Lanes apart = features[f];
        const float value = row[f];
        for (float& x : apart) x = difference(x, value);
        add_scaled(sum, relevance_[f], apart);
    }
    for (float& x : sum) x = 1 / (1 + x) + offset_variance;
    for (std::size_t f = first_hint_; f < row.size(); ++f) {
        add_scaled(sum, slope_variance * row[f], features[f]);
    }
    return sum;
}

double GaussianProcess::hinted(const Row& row) const {
    return std::inner_product(row.begin(), row.end(), expected_slopes_.begin(), 0.0);
}

void GaussianProcess::fit(const std::vector<Row>& rows, const Scores& scores, int steps) {
    // Rprop: a step grows while its gradient keeps its sign, and halves when that flips.
    std::vector<double> moves(learned_.size());
    for (int step = 0;; ++step) {
        relevance_.resize(learned_.size() - 1);
        for (std::size_t f = 0; f < relevance_.size(); ++f) relevance_[f] = std::exp(learned_[f]);
        noise_ = std::exp(learned_.back()) + least_noise;
        rows_.clear();
        batches_.clear();
        lower_.clear();
        for (const Row& row : rows) add(row);
        condition(scores);
        if (step == steps) return;

        const std::vector<double> slopes = gradient();
        for (std::size_t f = 0; f < slopes.size(); ++f) {
            const double growth = moves[f] * slopes[f] > 0 ? 1.2 : 0.5;
            moves[f] = std::copysign(step == 0 ? 0.3 : moves[f] * growth, slopes[f]);
            learned_[f] += moves[f];
        }
    }
}

void GaussianProcess::add(Row row) {
    const std::size_t count = rows_.size();
    std::vector<double> line(count + 1);
    for (std::size_t i = 0; i < count; ++i) {
        line[i] =
            (covariance(row, rows_[i]) - dot(line.data(), lower_[i].data(), i)) / lower_[i][i];
    }
    const double unexplained = covariance(row, row) - dot(line.data(), line.data(), count);
    line[count] = std::sqrt(std::max(unexplained, 0.0) + noise_);
    lower_.push_back(std::move(line));
    append_row(batches_, count, row);
    rows_.push_back(std::move(row));
}

double GaussianProcess::condition(const Scores& scores) {
    const std::size_t count = rows_.size();
    double known = 0;
    offset_ = 0;
    for (std::size_t i = 0; i < count; ++i) {
        if (scores[i]) offset_ += (*scores[i] - hinted(rows_[i]) - offset_) / ++known;
    }

    double highest = std::numeric_limits<double>::lowest();
    whitened_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
        const double expected =
            offset_ + hinted(rows_[i]) + dot(whitened_.data(), lower_[i].data(), i);
        const double score = scores[i].value_or(expected);
        whitened_[i] = (score - expected) / lower_[i][i];
        highest = std::max(highest, score);
    }
    amplitude_ = dot(whitened_.data(), whitened_.data(), count) / known + 1e-6;

    weights_ = whitened_;
    for (std::size_t i = count; i-- > 0;) {
        weights_[i] /= lower_[i][i];
        for (std::size_t j = 0; j < i; ++j) weights_[j] -= lower_[i][j] * weights_[i];
    }
    return highest;
}

/// The gradient, with respect to `learned_`, of the log marginal likelihood plus a standard normal
/// prior around `prior_`.
std::vector<double> GaussianProcess::gradient() const {
    const std::size_t count = rows_.size();
    std::vector<std::vector<double>> inverse(count, std::vector<double>(count));  // L^-T
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            const double unit = i == j ? 1 : 0;
            inverse[j][i] = (unit - dot(&lower_[i][j], &inverse[j][j], i - j)) / lower_[i][i];
        }
    }

    std::vector<double> slopes(learned_.size());
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            const double by_covariance = weights_[i] * weights_[j] / amplitude_ -
                                         dot(&inverse[i][i], &inverse[j][i], count - i);
            if (i == j) slopes.back() += by_covariance / 2;
            const double by_distance =
                -by_covariance * std::pow(correlation(rows_[i], rows_[j]), 2);
            for (std::size_t f = 0; f < relevance_.size(); ++f) {
                slopes[f] += by_distance * difference(rows_[i][f], rows_[j][f]);
            }
        }
    }
    for (std::size_t f = 0; f < slopes.size(); ++f) {
        slopes[f] = slopes[f] * std::exp(learned_[f]) - (learned_[f] - prior_[f]);
    }
    return slopes;
}

double GaussianProcess::mean(const Row& row) const {
    double sum = offset_ + hinted(row);
    for (std::size_t first = 0; first < rows_.size(); first += lanes) {
        const Lanes shared = covariance(row, batches_[first / lanes].features);
        const std::size_t count = std::min(lanes, rows_.size() - first);
        sum += std::transform_reduce(shared.begin(), shared.begin() + count, &weights_[first], 0.0);
    }
    return sum;
}

/// Solves L * solved = the Batch's covariance with the Rows, for those Rows that are new to it.
void GaussianProcess::extend(Batch& batch) const {
    if (batch.solved.empty()) {
        batch.variance.fill(1 + offset_variance);
        for (std::size_t f = first_hint_; f < relevance_.size(); ++f) {
            const Lanes& hint = batch.features[f];
            for (std::size_t l = 0; l < lanes; ++l)
                batch.variance[l] += slope_variance * hint[l] * hint[l];
        }
    }
    for (std::size_t i = batch.solved.size(); i < rows_.size(); ++i) {
        Lanes next = covariance(rows_[i], batch.features);
        for (std::size_t j = 0; j < i; ++j) add_scaled(next, -lower_[i][j], batch.solved[j]);
        const auto diagonal = static_cast<float>(lower_[i][i]);
        for (float& x : next) x /= diagonal;
        for (std::size_t l = 0; l < lanes; ++l) batch.variance[l] -= next[l] * next[l];
        batch.solved.push_back(next);
    }
}

GaussianProcess::Prediction GaussianProcess::predict(Batch& batch) const {
    extend(batch);
    Lanes mean;
    mean.fill(static_cast<float>(offset_));
    for (std::size_t f = 0; f < relevance_.size(); ++f) {
        if (expected_slopes_[f] != 0) add_scaled(mean, expected_slopes_[f], batch.features[f]);
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) add_scaled(mean, whitened_[i], batch.solved[i]);
    Lanes deviation = batch.variance;
    for (float& x : deviation) x = std::sqrt(static_cast<float>(amplitude_) * std::max(x, 1e-6F));
    return {mean, deviation};
}

}  // namespace ktune
