stats_sources += files('html.c', 'log.c', 'plots.c', 'tables.c')

# The page embeds the distribution's Chart.js, and has plainer charts where there is none.
fs = import('fs')
chart_script = get_option('chart_js')
chart_licence = get_option('chart_js_licence')
has_chart_js = chart_script != '' and fs.is_file(chart_script) and fs.is_file(chart_licence)
summary('Chart.js in the HTML report', has_chart_js, bool_yn: true)

foreach name, inputs : {
  'html_body': files('page/body.html'),
  'html_style': files('page/style.css'),
  'html_script': files(
    'page/words.js',
    'page/elements.js',
    'page/table.js',
    'page/charts.js',
    'page/lanes.js',
    'page/timeline.js',
    'page/frames.js',
    'page/flame.js',
    'page/histograms.js',
    'page/overview.js',
    'page/files.js',
    'page/listings.js',
    'page/waits.js',
    'page/time.js',
    'page/diff.js',
    'page/main.js',
  ),
  'html_chart_script': has_chart_js ? files(chart_script) : [],
  'html_chart_licence': has_chart_js ? files(chart_licence) : [],
}
  stats_sources += custom_target(
    output: name + '.c',
    command: [find_program('embed'), name, inputs],
    capture: true,
  )
endforeach
