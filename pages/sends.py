from surrogate_core.ui.gates import open_page
from surrogate_core.ui.views.grading import offer_audience_files, offer_grading
from surrogate_core.ui.views.next_send import show_next_send
from surrogate_core.ui.views.sends import show_sends

workspace = open_page("Sends", "Who was sent the offer, what it earned, and who is next.")
show_sends(workspace)
show_next_send(workspace)
offer_grading(workspace)
offer_audience_files(workspace)
