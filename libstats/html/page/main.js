// The order of the page.

function repaint() {
  for (const paint of painters) paint();
}

function followTheme() {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const setTheme = (isDark) => {
    dataset.theme = isDark ? 'dark' : 'light';
    repaint();
  };
  dark.onchange = () => setTheme(dark.matches);
  document.getElementById('theme').onclick = () => setTheme(dataset.theme === 'light');
  setTheme(dark.matches);
}

function showFooter() {
  const licence = withProperties(element('pre'), { textContent: data.licence });
  const credit = HAS_CHART_JS
    ? element('details', element('summary', `Charts by Chart.js ${Chart.version}`), licence)
    : element('p', 'The charts are plain because this ais-stats was built without Chart.js: see the build option chart_js.');
  document.querySelector('main').append(element('footer.dim', `ais-stats ${data.version}`, credit));
}

followTheme();
showOverview();
showFindings();
showGaps();
showCalls();
showTimeline();
showFlame();
showFiles();
showFunctions();
showHistograms();
showOtherTables('GPU');
showOtherTables('Counters');
showRuns();
showProcesses();
showCallTotals();
showOtherTables('More');
showFooter();
addEventListener('resize', () => requestAnimationFrame(repaint));
