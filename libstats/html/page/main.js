// The order of the page.

function repaint() {
  for (const paint of painters) paint();
}

function followTheme() {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const state = settings('theme', { chosen: null });
  const choose = (theme) => {
    state.chosen = theme;
    dataset.theme = theme ?? (dark.matches ? 'dark' : 'light');
    repaint();
  };
  dark.onchange = () => choose(null);
  document.getElementById('theme').onclick = () => choose(dataset.theme === 'light' ? 'dark' : 'light');
  choose(state.chosen);
}

function showFooter() {
  const licence = withProperties(element('pre'), { textContent: data.licence });
  const credit = HAS_CHART_JS
    ? element('details', element('summary', `Charts by Chart.js ${Chart.version}`), licence)
    : element('p', 'The charts are plain because this ais-stats was built without Chart.js: see the build option chart_js.');
  document.querySelector('main').append(element('footer.dim', `ais-stats ${data.version}`, credit));
}

function showProfile() {
  showOverview();
  showFindings();
  showGaps();
  showCalls();
  showBlocked();
  showTimeline();
  showFlame([data.flame]);
  showWaits();
  showSlowestCalls();
  showFiles();
  showFunctions();
  showMemory();
  showHistograms();
  showOtherTables('Queues');
  showOtherTables('GPU');
  showOtherTables('Counters');
  showRuns();
  showProcesses();
  showCallTotals();
  showOtherTables('More');
  showSelection();
}

followTheme();
if (data.diff) showDiff();
else showProfile();
showFooter();
addEventListener('resize', () => requestAnimationFrame(repaint));
