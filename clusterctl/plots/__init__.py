"""Values in, figure out: the only package that knows matplotlib."""

import logging

# Its remarks on fonts and cache folders would break the silence of a healthy cron job.
logging.getLogger("matplotlib").setLevel(logging.ERROR)
