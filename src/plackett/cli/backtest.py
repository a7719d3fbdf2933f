"""`plackett backtest`."""

from typing import Any

import click

from plackett.cli.input_options import input_options, read_input
from plackett.cli.output import check_output, emit, emit_frame, output_options
from plackett.cli.planning_options import check_picture, save_picture
from plackett.cli.track import check_side_files, settings_text, side_format, time_options
from plackett.support.files import check_destinations


@click.command("backtest")
@click.argument("file")
@time_options
@click.option("--start", metavar="TIME", help="Forecast from here; by default the last third.")
@click.option("--every", metavar="SPAN", help="Fit again this often: 1w, 3mo, 1y, or a number.")
@click.option("--forecasts", metavar="FILE", help="Write every forecast and its outcome.")
@click.option("--plot", metavar="FILE", help="Draw calibration in this .png, .svg or .pdf file.")
@output_options
@input_options
def command(
    file: str,
    forecasts: str | None,
    plot: str | None,
    output: str | None,
    output_format: str | None,
    **options: Any,
) -> None:
    """Forecast each period of FILE from earlier ones, by track, a static fit and Elo.

    A difference is that system's log loss less track's, so track did better where it is positive.

    \b
    Example:
      plackett backtest matches.csv --time date --start 2022-01-01 --every 3mo
    """
    import plackett

    kind = check_output(output, output_format)
    check_side_files({"--forecasts": forecasts})
    forecasts_format = side_format(forecasts)
    check_picture(plot)
    check_destinations([output, forecasts, plot], inputs=[file])
    result = plackett.backtest(read_input(file, options), **options)
    if forecasts is not None:
        emit_frame(result.forecasts(), forecasts, forecasts_format)
    if plot is not None:
        save_picture(result.plot(), plot)
    emit(result, output, output_format, below=settings_text(result._settings, kind))
