"""The start page, and the entry point: streamlit run app.py"""

import streamlit as st

from les_core.attacks.catalogue import PGD
from les_ui.figures.start import idea_picture
from les_ui.figures.words import figure_text
from les_ui.session import loaders
from les_ui.widgets.pictures import show_cards
from les_ui.widgets.shell import page

with page("Start"):
    detector = loaders.detector("cifar10")
    evaluation = loaders.evaluation(detector)
    assert evaluation is not None
    threshold = evaluation.threshold()
    st.title("Spot an attack without seeing the classifier", anchor=False)
    st.markdown(
        "An **adversarial image** has been changed, too faintly for you to notice, so that a "
        "classifier gets it wrong. Layer-wise energy separation (LES) trains a network of only "
        f"{detector.parameters:,} numbers, layer by layer, to stay quiet on natural images "
        "and to ring on attacked ones. How loudly it rings is its **energy**; above a threshold, "
        "the image is flagged."
    )
    st.html(idea_picture(evaluation.trial_of(PGD[4]), threshold))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Train your own detector", type="primary", icon=":material/play_arrow:"):
            st.switch_page("pages/train.py")
        st.page_link("pages/lessons.py", label="or take the five short lessons")

    def rate(eps: int, key: str) -> str:
        return figure_text(key, evaluation.trial_of(PGD[eps]).figures(threshold)[key])

    cards = [
        ("Caught", rate(4, "detection_rate"), "of attacks that change pixels by 4/255", ""),
        ("False alarms", rate(4, "false_alarm_rate"), "of natural images are flagged", ""),
        ("Caught", rate(1, "detection_rate"), "of the faintest attacks, at 1/255", ""),
    ]
    if stress := loaders.evaluation(detector, "stress"):
        through = stress.evaded()
        remark = "when the attacker knows the detector"
        cards.append(("Fooled and missed", figure_text("error", through), remark, ""))
    show_cards(cards)
    st.caption(
        "The picture and the figures are computed from CIFAR-10 test images. The "
        "method is Moitra, Kim and Panda's, “Adversarial Detection without Model Information”."
    )
