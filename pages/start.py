import streamlit as st

from les_core.attacks.catalogue import PGD
from les_core.base.tables import interval_text
from les_core.detectors.library import DEFAULT_DETECTOR
from les_ui.session import loaders
from les_ui.views.start.twins import own_photo_button, show_twins
from les_ui.widgets.pictures import show_cards
from les_ui.widgets.shell import PAGES

st.title("Spot an attack without seeing the classifier", anchor=False)
st.markdown(
    "An **adversarial image** has been changed faintly, so that a classifier gets it wrong. "
    "A tiny second network can hear the change."
)
source = show_twins()
with st.container(horizontal=True, vertical_alignment="center"):
    own_photo_button()
    if st.button("Train your own detector", icon=":material/play_arrow:"):
        st.switch_page(PAGES["Train"])
    st.page_link(PAGES["Lessons"], label="Begin the lessons", icon=":material/school:")
    st.page_link(PAGES["Look inside"], label="Look inside the detector", icon=":material/layers:")
st.caption(source)

detector = loaders.detector(DEFAULT_DETECTOR)
evaluation = loaders.evaluation(detector)
assert evaluation is not None
trial_of = evaluation.trial_of
threshold = evaluation.threshold()
st.subheader("How well does it work?", anchor=False)
st.markdown(
    "Layer-wise energy separation (LES) trains a network, layer by layer, to stay quiet on "
    "natural images and to ring on attacked ones. How loudly it rings is its **energy**; above "
    "a threshold, the image is flagged. This is how the detector above, "
    f"`{detector.name}`, does on {evaluation.natural_count:,} photos that it was not trained on:"
)


def rate(eps: int, key: str) -> str:
    return interval_text(key, trial_of(PGD[eps]).figures(threshold)[key])


cards = [
    ("Caught", rate(4, "detection_rate"), "of black-box PGD attacks at ε = 4", ""),
    ("False alarms", rate(4, "false_alarm_rate"), "of natural images are flagged", ""),
    ("Caught", rate(1, "detection_rate"), "of the faintest, at ε = 1", ""),
]
if stress := loaders.evaluation(detector, "stress"):
    through = stress.evaded()
    remark = "when the attacker knows the detector, at ε = 8"
    cards.append(("Fooled and missed", interval_text("error", through), remark, ""))
show_cards(cards)
st.caption(
    "In black box, the attacker works on a classifier of their own. The method is Moitra, Kim and "
    "Panda's, “Adversarial Detection without Model Information”."
)
