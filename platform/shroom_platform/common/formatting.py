"""The old home of `shroom_scoring.formatting`, until its last callers have moved."""

from shroom_scoring.formatting import DECIMALS as DECIMALS
from shroom_scoring.formatting import MOST_DECIMALS as MOST_DECIMALS
from shroom_scoring.formatting import format_difference as format_difference
from shroom_scoring.formatting import format_interval as format_interval
from shroom_scoring.formatting import format_metric as format_metric
from shroom_scoring.formatting import format_p as format_p
from shroom_scoring.formatting import format_range as format_range
