"""Five lessons, built from the other pages' figures."""

from les_ui.views.lessons import adversarial, breaking, choosing_k, energy, layers

LESSONS = {
    module.LESSON.key: module.LESSON
    for module in (adversarial, energy, layers, choosing_k, breaking)
}
